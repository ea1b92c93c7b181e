"""The status bar's account of a running job."""

from PySide6.QtWidgets import QProgressBar, QWidget

from ada_gui.core.words import duration
from ada_gui.gui.jobs import Jobs, fraction_done
from ada_gui.gui.widgets.layout import button, row
from ada_gui.gui.widgets.text import ElidedLabel


class JobBar(QWidget):
    """What is running, how far it is, the time left, and Cancel. Hidden while nothing is."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.text = ElidedLabel()
        self.bar = QProgressBar()
        self.bar.setFixedWidth(160)
        self.cancel = button("Cancel", jobs.cancel, "link")
        self.setLayout(row(None, self.text, self.bar, self.cancel))
        jobs.changed.connect(self._refresh)
        jobs.stepped.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        job = self._jobs.current
        self.setVisible(job is not None)
        if job is None:
            return
        step, left, fraction = job.step, job.seconds_left(), fraction_done(job.step)
        parts = list(dict.fromkeys(filter(None, (job.title, step.stage))))
        if step.total:
            parts.append(f"{step.done:,} of {step.total:,}")
        if left is not None:
            parts.append(f"{duration(left)} left {'in this stage' if step.share is None else 'in all'}")
        self.text.setText(f"{job.title}  ·  stopping…" if job.cancelled else "  ·  ".join(parts))
        self.bar.setRange(0, 0 if fraction is None else 1000)
        self.bar.setValue(int(1000 * (fraction or 0)))
        self.cancel.setEnabled(not job.cancelled)
