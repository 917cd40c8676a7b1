"""The CI side of a simulator: runs, their jobs, and the events that they fire."""

import itertools

from tests.simulators.model import Job, Run, now
from tests.simulators.shell import run_steps


class Pipelines:
    def __init__(self):
        self.runs, self.events = [], []
        self.runner = None  # (job, files) -> (state, log), in place of the real commands
        self.ids = itertools.count(1001)
        self.jobs_by_id = {}
        self._holding = self.queued = False

    def hold(self, *, queued=False):
        """Runs stay pending from now on, until they are released. If `queued`, their jobs show
        that no runner has taken them."""
        self._holding, self.queued = True, queued

    def release(self, run=None):
        """Lets one pending run finish; or all of them, and then holds no more."""
        with self.lock:
            self._holding = self._holding and run is not None
            for waiting in [run] if run else list(self.runs):
                if waiting.state == "pending":
                    self.execute(waiting)

    def approve(self, run):
        """A person lets a held run start."""
        with self.lock:
            run.state = "pending"
            self.advance(run)

    def cancel(self, run):
        with self.lock:
            for job in run.jobs:
                job.state = "cancelled" if job.state == "pending" else job.state
            run.state = "cancelled"
            self.finished(run)

    def drain(self, handle, limit=50):
        """Calls `handle(env)` for each event, new ones too, and lists what it returns."""
        results = []
        while self.events:
            assert len(results) < limit, "The events never end."
            event = self.events.pop(0)
            results.append(handle(event.env))
            event.finish()
        return results

    def drop_events(self):
        self.drain(lambda env: None, limit=len(self.events))

    def add_run(self, plans, **about):
        run = Run(next(self.ids), **about)
        run.base_sha = self.head(run.pull.base) if run.pull else ""
        run.jobs = [self.add_job(run, plan) for plan in plans]
        self.runs.append(run)
        return run

    def add_job(self, run, plan, **about):
        job = Job(next(self.ids), run, plan, **about)
        self.jobs_by_id[job.id] = job
        return job

    def advance(self, run):
        if run.state == "pending" and not self._holding:
            self.execute(run)

    def execute(self, run):
        for job in run.jobs:
            if job.state == "pending":
                self._execute_job(job)
                job.finished_at = now()
        states = {job.state for job in run.jobs if not job.plan.may_fail}
        usual = "skipped" if states == {"skipped"} else "success"
        run.state = next((s for s in ("failure", "cancelled", "held") if s in states), usual)
        self.finished(run)

    def _execute_job(self, job):
        needed = [other for other in job.run.jobs if other.plan.key in job.plan.needs]
        ok = all(o.state in self.harmless_states or o.plan.may_fail for o in needed)
        if not job.plan.runs(ok):
            job.state = "skipped"
        elif job.plan.manual:
            job.state = "held"
        elif job.plan.child is not None:
            self.trigger_child(job)
        elif self.rules.billing_stop:
            job.state, job.failure_reason = "failure", "ci_quota_exceeded"
        elif self.rules.fail_fast and (failed := self._failed_leg(job)):
            job.state = "cancelled"
            job.annotations = [f'The strategy configuration was canceled because "{failed}" failed']
        else:
            self._run_steps(job)

    def _failed_leg(self, job):
        legs = (leg for leg in job.run.jobs if leg.plan.key == job.plan.key)
        return next((leg.name for leg in legs if leg.state == "failure"), None)

    def _run_steps(self, job):
        steps, job.started = job.plan.steps, job.id
        if self.runner:
            job.state, log = self.runner(job, self.files(job.tested))
            names = [step.name for step in steps]
            scripts = [index for index, step in enumerate(steps) if step.script]
            last = names.index(job.failed_step) if job.failed_step else max(scripts, default=0)
            outputs = [(step, "", 0) for step in steps[:last]]
            if job.state == "timed_out":
                log = f"{log}\n{self.time_out(job)}"
            outputs += [(steps[last], log or "", int(job.state == "failure"))]
            job.log = None if log is None else self.format_log(outputs, job).encode()
        else:
            env, how = self.job_env(job), self.shell
            outputs = run_steps(self.store, job.tested, steps, env, job=job, **how)
            failed = any(code and not step.may_fail for step, _, code in outputs)
            job.state = "failure" if failed else "success"
            job.log = self.format_log(outputs, job).encode()
        ran = {id(s): "failure" if code and not s.may_fail else "success" for s, _, code in outputs}
        job.step_states = [(step.name, ran.get(id(step), "skipped")) for step in steps]
