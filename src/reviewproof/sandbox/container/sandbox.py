"""The container sandbox, for Docker and Podman. Each command gets a container of its own."""

import copy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from reviewproof.sandbox.base import Changes, Command, Sandbox, Session
from reviewproof.sandbox.container.engine import connect
from reviewproof.sandbox.container.images import (
    AGENTS,
    Image,
    NoImage,
    agents_image,
    default_image,
    pulled_image,
)
from reviewproof.sandbox.container.leftovers import remove_leftovers
from reviewproof.sandbox.container.session import ContainerSession
from reviewproof.sandbox.container.workspace import can_overlay, copied, in_place, overlaid
from reviewproof.util.errors import SetupError, StepError

_TRIAL = "git --version >/dev/null && cat seen && echo new > seen && mkdir made"


class Container(Sandbox):
    """The Docker or Podman sandbox. Raises SetupError if it has no engine or no image."""

    name = "container"
    runs_host_programs = False

    def __init__(self, work: Path, hidden: Sequence[Path] = (), image: str | None = None) -> None:
        super().__init__(work, hidden)
        self.engine = connect()
        # Elsewhere the engine is in a virtual machine, whose shared folders can't hold an overlay.
        self.overlays = sys.platform == "linux"
        try:
            if image == AGENTS:
                # Its id differs on each machine that builds it, and a paid review would be lost.
                self.image, self.chosen_image = agents_image(self.engine), AGENTS
            elif image:
                self.image = pulled_image(self.engine, image)
                self.chosen_image = self.image.id
            else:
                self.image = default_image(self.engine)
        except (NoImage, StepError) as error:
            raise SetupError(f"{error}; name another as `image` in reviewproof.toml") from error

    @property
    def description(self) -> str:
        engine = f"{'rootless ' * self.engine.is_rootless}{self.engine.product}"
        workspace = "overlays" if self.overlays else "copies"
        return f"container: {engine} {self.engine.version}, {self.image.name}, on {workspace}"

    @property
    def identity(self) -> str:
        return f"{self.name} {self.image.id}"

    def with_image(self, image: Image) -> Self:
        other = copy.copy(self)
        other.image = image
        return other

    def check(self) -> None:
        """Raise SetupError unless a command really runs, on an overlay or else on a copy."""
        remove_leftovers(self.engine, self.image)
        if self.overlays:
            with suppress(StepError):
                return self._try()
        self.overlays = False
        try:
            self._try()
        except StepError as error:
            raise SetupError(
                f"{self.image.name} can't run a command ({error}); the image needs sh, git and "
                f"the usual shell tools, and the engine must see the folder {self.work}"
            ) from error

    def _try(self) -> None:
        with self._session_folder() as folder:
            (layer := folder / "layer").mkdir()
            (layer / "seen").write_text("yes")
            with self.open([layer]) as session:
                finished = session.run(Command(["sh", "-c", _TRIAL]))
                if not finished.ok or finished.stdout != "yes":
                    raise StepError("sandbox", "harness", finished.last_words())

    @contextmanager
    def open(
        self, layers: Sequence[Path], changes: Changes = "keep", image: str | None = None
    ) -> Iterator[Session]:
        chosen = pulled_image(self.engine, image) if image else self.image
        with self._session_folder() as folder:
            if changes == "in-place":
                workspace = in_place(*layers)
            elif self.overlays and can_overlay(self.engine, layers, folder):
                workspace = overlaid(self.engine, chosen, layers, folder)
            else:
                workspace = copied(layers, folder)
            with workspace as options:
                yield ContainerSession(self.engine, chosen, folder, options, self.hidden)

    @contextmanager
    def open_image(self) -> Iterator[Session]:
        """A session that sees the image's own /workspace, which every other session covers."""
        with self._session_folder() as folder:
            yield ContainerSession(self.engine, self.image, folder, {}, self.hidden)
