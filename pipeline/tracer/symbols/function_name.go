package symbols

// This file shortens mangled names for display.

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// lambdaScope stands for the closure type of a lambda in a list of scopes.
const lambdaScope = "{lambda}"

// formatMangledName returns the [Frame.Function] of a symbol.
func formatMangledName(mangled string) string {
	if !strings.HasPrefix(mangled, "_Z") {
		// This is a C name or a Rust v0 name, which can have a clone suffix too.
		name, _, _ := strings.Cut(mangled, ".")
		return demangle.Filter(name, demangle.NoTemplateParams)
	}
	if isLegacyRustName(mangled) {
		return demangle.Filter(mangled)
	}
	tree, err := demangle.ToAST(mangled, demangle.NoParams)
	if err != nil {
		return mangled
	}
	return joinScopes(listScopes(tree))
}

// isLegacyRustName reports whether mangled has rustc's default mangling: an Itanium name whose last component is a hash.
func isLegacyRustName(mangled string) bool {
	const hashSuffix = "17h0123456789abcdefE"
	name, _, _ := strings.Cut(mangled, ".llvm.")
	return strings.HasSuffix(name, "E") && strings.HasPrefix(name[max(0, len(name)-len(hashSuffix)):], hashSuffix[:3])
}

// listScopes returns the components of a qualified name, outermost first.
func listScopes(tree demangle.AST) []string {
	switch node := tree.(type) {
	case *demangle.Qualified:
		return append(listScopes(node.Scope), listScopes(node.Name)...)
	case *demangle.Typed:
		return listScopes(node.Name)
	case *demangle.Template:
		return listScopes(node.Name)
	case *demangle.TaggedName:
		return listScopes(node.Name)
	case *demangle.MethodWithQualifiers:
		return listScopes(node.Method)
	case *demangle.EnableIf:
		return listScopes(node.Type)
	case *demangle.Constraint:
		return listScopes(node.Name)
	case *demangle.Special: // such as a thunk
		return []string{node.Prefix + joinScopes(listScopes(node.Val))}
	case *demangle.Closure:
		return []string{lambdaScope}
	case *demangle.Name:
		if strings.HasPrefix(node.Name, "$_") { // Clang's name for a closure type with internal linkage
			return []string{lambdaScope}
		}
	}
	name := demangle.ASTToString(tree, demangle.NoTemplateParams, demangle.NoABITags)
	return []string{strings.ReplaceAll(name, "llvm::", "")} // a conversion operator contains a type
}

// joinScopes returns a qualified name without llvm and anonymous namespaces. It ends before the first lambda.
func joinScopes(scopes []string) string {
	if len(scopes) > 1 && scopes[0] == "llvm" {
		scopes = scopes[1:]
	}
	scopes = slices.DeleteFunc(scopes, func(scope string) bool { return scope == "(anonymous namespace)" })
	lambdaIndex := slices.Index(scopes, lambdaScope)
	if lambdaIndex >= 0 {
		scopes = scopes[:max(lambdaIndex, 1)]
	}
	return strings.Join(scopes, "::")
}

// trimTemplateArguments removes the trailing template arguments of an unqualified name, as in "operator<< <int>".
func trimTemplateArguments(name string) string {
	if !strings.HasSuffix(name, ">") || name == "operator<=>" {
		return name
	}
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch name[i] {
		case '>':
			depth++
		case '<':
			depth--
			if depth == 0 {
				return strings.TrimSpace(name[:i])
			}
		}
	}
	return name
}
