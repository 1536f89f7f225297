"""A Snakemake logger plugin that shows progress, notices and errors. It is found by the package's name."""

import logging
import re
import shutil
import sys
from dataclasses import dataclass, field
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

from wikicast.runtime.jobs import ERROR_PREFIX, clear_line, notices_in

_BAR_WIDTH = 24
# The beginnings of Snakemake's own messages that explain a wait or an end.
_WORTH_SHOWING = ("Nothing to be done", "Creating conda environment", "Will exit", "Terminating")
# Its preamble, and its accounts of a failed job, which has said what went wrong itself.
_NOISE = re.compile(
    "is extended by additional|Assuming unrestricted|CalledProcessError in|Exiting because|At least one job"
)


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    """The plugin's command-line options."""

    jobs: bool = field(
        default=False, metadata={"help": "Show Snakemake's log of every job, not a progress bar."}
    )


class LogHandler(LogHandlerBase):
    """Shows a progress bar and one-line errors in the place of Snakemake's log."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False
    settings: LogHandlerSettings

    def __post_init__(self) -> None:
        self._is_running = False
        self._jobs: dict[int, Any] = {}
        self._shown: set[str] = set()
        self._done = self._total = 0

    @property
    def writes_to_stream(self) -> bool:
        """Whether this handler owns the terminal. If not, Snakemake prints its own log."""
        asked = self.common_settings
        details = (asked.dryrun, asked.verbose, asked.debug_dag, asked.printshellcmds, asked.show_failed_logs)
        return not (self.settings.jobs or asked.quiet or any(details))

    def emit(self, record: Any) -> None:
        """Show what matters of one of Snakemake's log records."""
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            self._jobs[record.jobid] = record
        elif event in (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR):
            if job := self._jobs.pop(record.jobid if event == LogEvent.JOB_ERROR else record.job_id, None):
                self._relay(job, failed=event == LogEvent.JOB_ERROR)
        elif not self.writes_to_stream or _NOISE.search(record.msg):
            return
        elif event == LogEvent.WORKFLOW_STARTED:
            self._is_running = True
        elif event == LogEvent.RUN_INFO and self._is_running:
            self._advance(0, record.stats["total"])
        elif event == LogEvent.PROGRESS:
            self._advance(record.done, record.total)
        elif getattr(record, "exception", None) == "MissingInputException":
            paths = record.msg.partition("affected files:")[2].strip().splitlines()
            self._say(f"{ERROR_PREFIX}{', '.join(map(str.strip, paths))}: no such file; correct the path")
        elif own_error := re.search(r"^\s*WikicastError: (.*)", record.msg, re.MULTILINE):
            self._say(
                f"{ERROR_PREFIX}{own_error[1]}"
            )  # raised by a rule's function, and wrapped by Snakemake
        elif record.levelno > logging.INFO or not self._is_running or record.msg.startswith(_WORTH_SHOWING):
            self._say(self.format(record))
        if self.writes_to_stream and sys.stderr.isatty():
            self._draw_bar()

    def _relay(self, job: Any, failed: bool) -> None:
        """Show the notices of a job on a cluster, which has no terminal, and name a job that was killed."""
        notices = [notice for path in job.log for notice in notices_in(path)]
        for notice in [] if job.local else notices:
            if notice not in self._shown:
                self._shown.add(notice)
                self._say(notice)
        if failed and not any(notice.startswith(ERROR_PREFIX) for notice in notices):
            self._say(
                f"{ERROR_PREFIX}{job.rule_name} failed; if no cause is given above, it may have run out of "
                f"memory or time: see {', '.join([*job.log, '.snakemake/log/'])}"
            )

    def _advance(self, done: int, total: int) -> None:
        if not sys.stderr.isatty() and (not done or 4 * done // total > 4 * self._done // total):
            self._say(f"{done} of {total} jobs done")
        self._done, self._total = done, total

    def _draw_bar(self) -> None:
        line = ""
        if self._done < self._total:
            bar = ("#" * (_BAR_WIDTH * self._done // self._total)).ljust(_BAR_WIDTH, ".")
            running = ", ".join(dict.fromkeys(job.rule_name for job in self._jobs.values()))
            line = f"[{bar}] {self._done} of {self._total} jobs  {running}"
        print(
            clear_line() + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True
        )

    def _say(self, text: str) -> None:
        print(clear_line() + text, file=sys.stderr, flush=True)

    def close(self) -> None:
        """Erase the progress bar."""
        print(clear_line(), end="", file=sys.stderr, flush=True)
        super().close()
