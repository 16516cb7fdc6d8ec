"""Writes a small Gymnasium environment, whose reward is an expression."""

from pathlib import Path

TEXT = """\
import gymnasium
{head}

class Paying(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, **options):
        self.options = options

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {{}}

    def step(self, action):
        return 0, float({reward}), True, False, {{}}

gymnasium.register("Paying-v0", {entry_point})
"""
SHORT = {"trials": 5, "check_episodes": 2}
WORDS = ("problem=gymnasium", "algorithm=q_learning", "env=paying:Paying-v0", "trials=5")
WORDS += ("check_episodes=2", "executor.workers=1")


def words_for(*modules):
    """For one launch of several environments, since its processes take seconds to start."""
    named = ",".join(f"{module}:Paying-v0" for module in modules)
    return [word.replace("paying:Paying-v0", named) for word in WORDS]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_environment(reward, head="", entry_point="Paying", file="paying.py"):
    """Returns the line of the reward."""
    text = TEXT.format(reward=reward, head=head, entry_point=entry_point)
    write(file, text)
    return text[: text.index("return 0, float")].count("\n") + 1


def install(folder, module, version, text=""):
    """A distribution as pip leaves it."""
    write(folder / f"{module}.py", text)
    write(folder / f"{module}.dist-info/METADATA", f"Name: {module}\nVersion: {version}\n")
    write(folder / f"{module}.dist-info/RECORD", f"{module}.py,,\n")
