"""Labelling in a notebook."""

import threading
from pathlib import Path
from typing import Any

import anywidget
import pandas as pd
import traitlets

from promptlab.errors import InputError
from promptlab.holdout.roster import LABEL_ID
from promptlab.judges.label_names import SAMPLE
from promptlab.judges.label_store import LabelStore
from promptlab.judges.label_task import Task
from promptlab.view.explorer import SHELL
from promptlab.view.html import asset
from promptlab.view.labelling import labelling_data


class Labeller(anywidget.AnyWidget):
    """Each label is saved in `file` as it is given. `labels` are those so far."""

    _esm = "\n".join(map(asset, (*SHELL, "explorer-label.js", "explorer-kernel.js", "explorer-label-widget.js")))
    _css = "".join(map(asset, ("section.css", "explorer.css", "explorer-label.css")))
    _data = traitlets.Dict().tag(sync=True)
    _saved = traitlets.Dict().tag(sync=True)

    def __init__(self, task: Task, file: Path) -> None:
        super().__init__()
        # The notebook may change its working folder while this is open.
        self._store = LabelStore(file.absolute(), task.human, task.choices)
        # JupyterLab may deliver the page's messages on another thread than the cells'.
        self._busy = threading.Lock()
        self._data = labelling_data(task) | {"file": str(file)}
        self._saved = self._read()
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return f"<Labeller of {len(self._data['ids']):,} outputs, saving to {self._data['file']}>"

    @property
    def file(self) -> Path:
        """Where the labels go. It is made by the first one."""
        return self._store.file

    @property
    def labels(self) -> pd.DataFrame:
        """This person's labels of the outputs on show, as `lab.calibrate` takes them."""
        rows = [(name, saved["label"], saved[SAMPLE]) for name, saved in self._read().items()]
        return pd.DataFrame(rows, columns=[LABEL_ID, self._store.human, SAMPLE])

    def _read(self) -> dict[str, dict[str, str]]:
        """The file may hold labels of sealed outputs too, which stay there."""
        saved = self._store.read()
        return {name: saved[name] for name in self._data["ids"] if name in saved}

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        """Every message gets a reply with what is on file, by which the page knows that its label is safe."""
        error = None
        with self._busy:
            try:
                if LABEL_ID in message:
                    self._store.save(message[LABEL_ID], message["label"], message[SAMPLE], message["seen"])
            except InputError as refusal:
                error = str(refusal)
            try:
                self._saved = self._read()
            except InputError as refusal:
                error = str(refusal)
            self.send({"view": message.get("view"), "saved": self._saved, "error": error})
