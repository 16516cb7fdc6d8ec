"""A Gymnasium environment that makes a real run raise, crash or hang.

Its trouble lasts while the file `switch` exists. It leaves its process id beside that file.
"""

import os
import signal
import sys
import time
from pathlib import Path

import gymnasium

import lcscore


class Troubled(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, trouble, switch):
        self.trouble, self.switch = trouble, Path(switch)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def close(self):
        if self.switch.with_name(f"pid-{os.getpid()}").exists():
            self.switch.with_name(f"closed-{os.getpid()}").touch()

    def step(self, action):
        if "sweep.execute.preflight" in sys.modules:  # the trouble is for the workers
            return 1, float(action), True, False, {}
        if self.switch.exists():
            note = self.switch.with_name(f"writing-{os.getpid()}")
            note.write_text(lcscore.__file__)
            note.replace(self.switch.with_name(f"pid-{os.getpid()}"))
            if self.trouble == "hang":
                self.switch.with_name("hanging").touch()
        while self.switch.exists():
            if self.trouble == "raise":
                raise ValueError("the \x1b[2J[bold]lake is dry")
            if self.trouble == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.05)
        return 1, float(action), True, False, {}


gymnasium.register("Troubled-v0", Troubled)
