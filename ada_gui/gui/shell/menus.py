"""The menu bar, made from the workspaces' actions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QMenuBar

from ada_gui.gui.widgets.text import tooltip
from ada_gui.gui.workspace import Action, Workspace

MENUS = ("File", "Edit", "View", "Dataset", "Model", "Evaluate", "Help")
MNEMONICS = {"Evaluate": "Ev&aluate"}
LAST_GROUP = "last"
"""Rows of this group, such as Quit, end their menu."""


@dataclass(frozen=True)
class MenuRow:
    owner: Workspace[Any]
    action: Action
    item: QAction
    excuse: QShortcut
    """Takes the keys while the row is disabled, to say why."""


class Menus:
    def __init__(
        self, bar: QMenuBar, owners: Sequence[Workspace[Any]], showing: Callable[[], Workspace[Any] | None]
    ) -> None:
        self._bar, self._showing = bar, showing
        self.menus: dict[str, QMenu] = {name: bar.addMenu(MNEMONICS.get(name, f"&{name}")) for name in MENUS}
        for menu in self.menus.values():
            menu.aboutToShow.connect(self.refresh)
        self.entries: list[MenuRow] = []
        rows = [(owner, action) for owner in owners for action in owner.actions()]
        sections: dict[str, object] = {}
        for owner, action in sorted(rows, key=lambda row: row[1].group == LAST_GROUP):
            top = action.menu.partition("/")[0]
            if sections.setdefault(top, (owner, action.group)) != (owner, action.group):
                self.menus[top].addSeparator()
                sections[top] = (owner, action.group)
            self._add(owner, action)

    def refresh(self) -> None:
        showing = self._showing()
        for entry in self.entries:
            offered = not entry.action.local or entry.owner is showing
            entry.item.setVisible(offered)
            enabled = offered and entry.action.enabled()
            entry.item.setEnabled(enabled)
            entry.item.setToolTip(
                tooltip(entry.owner.why_not(entry.action)) if offered and not enabled else ""
            )
            entry.excuse.setEnabled(offered and not enabled)
            if offered and entry.action.checked is not None:
                entry.item.setChecked(entry.action.checked())
        for name, menu in reversed(self.menus.items()):
            filled = any(item.isVisible() and not item.isSeparator() for item in menu.actions())
            menu.menuAction().setEnabled(filled) if name in MENUS else menu.menuAction().setVisible(filled)

    def _add(self, owner: Workspace[Any], action: Action) -> None:
        if action.menu not in self.menus:
            top, _, name = action.menu.partition("/")
            self.menus[action.menu] = self.menus[top].addMenu(name)
        item = self.menus[action.menu].addAction(action.text)
        item.setShortcuts(QKeySequence.listFromString(action.shortcut) if action.shortcut else [])
        item.setCheckable(action.checked is not None)
        item.triggered.connect(lambda: self._run(owner, action))
        item.setAutoRepeat(action.repeats)
        self.menus[action.menu].setToolTipsVisible(True)
        excuse = QShortcut(self._bar)
        excuse.setAutoRepeat(False)
        excuse.setKeys(item.shortcuts())
        excuse.activated.connect(lambda: self._run(owner, action))
        self.entries.append(MenuRow(owner, action, item, excuse))

    def _run(self, owner: Workspace[Any], action: Action) -> None:
        if action.enabled():
            action.run()
        else:
            owner.state.notify(f"{action.text.rstrip('…')}: {owner.why_not(action)}")
        self.refresh()
