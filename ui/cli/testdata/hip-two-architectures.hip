struct dim3{unsigned x,y,z;}; extern "C" int hipLaunchKernel(const void*,dim3,dim3,void**,unsigned long,void*);
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
__attribute__((host,device)) __attribute__((noinline)) int both(int x){return x*3+1;}
__global__ void kern(int*p,int n){p[__builtin_amdgcn_workitem_id_x()]=both(n);}
int host(int x){return both(x)+7;}
