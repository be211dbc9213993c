package session

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"mirstep/mir/format"
	"mirstep/pipeline"
)

// A Job is the progress and the cancellation flag of a long operation. It is safe for concurrent use.
type Job struct {
	label     string
	startTime time.Time
	// readsScreen is true if the job reads the panes, so that any input must cancel it.
	readsScreen bool

	// ctx is done once the job is cancelled or interrupted. It is set for the jobs of StartJob.
	ctx       context.Context
	interrupt context.CancelFunc
	// isInterruptible is true if the job has a result even after ctx is done.
	isInterruptible bool

	percentDone, recordedSteps, tracedEdits atomic.Int32
	isCancelled                             atomic.Bool
}

// IsCancelled reports whether the operation should stop.
func (j *Job) IsCancelled() bool { return j.isCancelled.Load() }

// reportProgress records that done of total units are complete, and reports whether the operation should continue.
func (j *Job) reportProgress(done, total int) bool {
	j.percentDone.Store(int32(100 * done / cmp.Or(total, 1)))
	return !j.IsCancelled()
}

// reportSteps records the number of steps recorded so far, and reports whether the operation should continue.
func (j *Job) reportSteps(stepCount pipeline.StepID) bool {
	j.recordedSteps.Store(int32(stepCount))
	return !j.IsCancelled()
}

// reportEdits records the number of edits that the tracer has recorded so far.
func (j *Job) reportEdits(editCount int) { j.tracedEdits.Store(int32(editCount)) }

// CanInterrupt reports whether Controller.InterruptJob would end the operation with the result so far.
func (j *Job) CanInterrupt() bool { return j.isInterruptible && j.ctx.Err() == nil }

// Progress returns the label with the percentage, step count or edit count that the operation reported, or else with the elapsed time.
func (j *Job) Progress() string {
	if percent := j.percentDone.Load(); percent > 0 {
		return fmt.Sprintf("%s… %d%%", j.label, percent)
	}
	if stepCount := j.recordedSteps.Load(); stepCount > 0 {
		return fmt.Sprintf("%s… step %d", j.label, stepCount)
	}
	if editCount := j.tracedEdits.Load(); editCount > 0 {
		return fmt.Sprintf("%s… %s", j.label, format.Count(int(editCount), "edit"))
	}
	return fmt.Sprintf("%s… %.1f s", j.label, time.Since(j.startTime).Seconds())
}

// Job returns the operation that the user is waiting for, or nil.
func (c *Controller) Job() *Job { return c.job }

// StartJob cancels the current job and returns a Task that runs work. The result of work is applied unless the job has been
// cancelled by then. To modify a Session, work returns a Callback.
func (c *Controller) StartJob(label string, work func(*Job) (Msg, error)) Msg {
	job := c.replaceJob(label)
	return Task(func() Msg {
		result, err := work(job)
		return Callback(func() Msg {
			if c.job != job {
				return nil
			}
			c.job = nil
			if err != nil {
				return Failure{err}
			}
			return result
		})
	})
}

// startInterruptibleJob is StartJob for work that may not end by itself, and that returns its result so far once Job.ctx is done.
func (c *Controller) startInterruptibleJob(label string, work func(*Job) (Msg, error)) Msg {
	task := c.StartJob(label, work)
	c.job.isInterruptible = true
	return task
}

// InterruptJob ends the current job with its result so far. Job.CanInterrupt must be true for it.
func (c *Controller) InterruptJob() { c.job.interrupt() }

func (c *Controller) replaceJob(label string) *Job {
	c.CancelJob()
	c.job = &Job{label: label, startTime: time.Now()}
	c.job.ctx, c.job.interrupt = context.WithCancel(context.Background())
	return c.job
}

// CancelJob cancels the current job, if there is one.
func (c *Controller) CancelJob() {
	if c.job != nil {
		c.job.isCancelled.Store(true)
		c.job.interrupt()
		c.job = nil
	}
}
