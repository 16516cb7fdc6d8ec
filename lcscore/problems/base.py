"""What every problem is."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from lcscore.compiler import Array, Normal, Random, inline, kernel
from lcscore.interface import Component, Inputs, RawRows, Settings, parameter
from lcscore.interface.spaces import MAX_REWARD, Shape, Signals
from lcscore.problems.register import Register

if TYPE_CHECKING:
    from lcscore.learners.base import Learner

MAX_STEPS = parameter(50, "steps after which an episode is cut", 1, 1_000_000, structural=True)
CHECK_EPISODES = parameter(
    1000, "greedy episodes in a check of the policy", 1, 1_000_000, neutral=1000
)
PATH = parameter(None, "the file to read", nullable=True, structural=True, file=True)


class Problem(Component):
    """A family of problems that differ only in their parameters.

    A subclass has a field `input`, and implements `shape`, `reset`, `observe` and `step`.
    """

    multi_step: ClassVar[bool] = True
    real_inputs: ClassVar[bool] = False  # whether it may give real numbers, and not only bits
    defaults: ClassVar[Mapping[str, Any]] = {}  # for the run's and the learner's parameters
    best_performance: ClassVar[float] = math.inf

    reward_noise: float = parameter(0.0, "standard deviation added to each reward")

    trial: int  # the number of the present trial, from 0; a check has that of the trial before it
    noise: Normal
    max_steps: int = 1
    check_episodes: int = CHECK_EPISODES.default
    memory_bits: int
    memory_register: Register  # if there are any
    # The last step.
    payoff: float
    reward: float  # the payoff with its noise
    done: bool  # the episode reached its end
    cut: bool  # the problem stopped it short
    shows_input_at_cut: bool  # so that the learner can bootstrap from it
    label: int  # the right action, if `gives_labels`
    gives_labels: bool
    # The episode so far: performance is score / possible_score.
    score: float
    possible_score: int

    input_values: Array[float]  # see `write_numbers`
    values: Array[float]  # the learner's, for each action

    # A check of the greedy policy. If it `has_cases`, the learner fills `values` for one input
    # after another. Otherwise the check plays `check_episodes` episodes.
    has_cases: bool
    is_checking: bool
    case: int  # inputs answered, or episodes played, so far
    needed: float  # the check may give up once `certain` cannot reach this
    # Two scores. A tie earns its mean score in `expected`, but in `certain` only if all are right:
    # a policy that tosses a coin on some input has not learnt it.
    expected: float
    certain: float

    # Where the machine code of this class's kernels lies; see `linked`.
    begin_address: int
    look_address: int
    take_action_address: int
    write_numbers_address: int
    next_case_address: int

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.configure(settings)
        self.space = self.shape(settings, inputs).inputs
        self.input, self.input_values = Signals.blank(self.space)
        if self.reward_noise:
            self.noise = Normal(Random(seed, "noise"))
        if self.memory_bits:  # an input then has no one answer, so a check must play episodes
            self.memory_register = Register(self.space.length, self.memory_bits)
            self.has_cases = False

    def signals(self, reads_numbers: bool) -> Signals:
        """Where a learner finds its input."""
        if not self.memory_bits:
            return Signals(self.input, self.input_values)
        self.memory_register.writes_numbers = reads_numbers
        return Signals(self.memory_register.input, self.memory_register.input_values)

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        """Raises `InputError` for a problem that cannot be."""
        raise NotImplementedError(f"{cls.__name__} needs a class method `shape`")

    @classmethod
    def traits(cls) -> dict[str, bool]:
        """What a parameter's `matters` may ask about, beside other parameters."""
        return {"multi_step": cls.multi_step, "real_inputs": cls.real_inputs}

    @classmethod
    def is_regression(cls, settings: Settings, inputs: Inputs) -> bool:
        """Whether the answer is a number: the learner's prediction for a single action."""
        return False

    @classmethod
    def read_inputs(cls, settings: Settings) -> Inputs:
        """The parsed content of the files that its settings name."""
        return {}

    @classmethod
    def describe(cls, settings: Settings, inputs: Inputs) -> list[str]:
        """Lines that tell the user what `read_inputs` has just made of the files."""
        return []

    @classmethod
    def fitted_defaults(
        cls, learner: "type[Learner]", settings: Settings, inputs: Inputs
    ) -> Mapping[str, Any]:
        """Defaults that follow from the inputs, and from structural settings alone."""
        return {}

    @classmethod
    def optimal_rules(cls, settings: Settings) -> tuple[str, ...]:
        """As `condition:action` texts; empty where there is no single optimal set."""
        return ()

    @classmethod
    def legend(cls, settings: Settings, inputs: Inputs, seed: int) -> list[str]:
        """Lines that say what a run's inputs and actions stand for, where a file decides that."""
        return []

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float | None:
        """The performance that takes no learning, or None if unknown. It builds no problem."""
        return None

    def prepare_scores(self) -> None:
        """Called after `set_up`."""

    def prepare_numbers(self) -> None:
        """Called before a run whose learner will ask for `write_numbers`."""

    def usual_levels(self) -> Sequence[Any]:
        """If its numbers take known levels, those of each attribute, for `Conditions.expect`."""
        return ()

    def final_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        """More columns for a run's row, just after its last check. `check` makes another."""
        return {}

    def stored_rules(self, rules: RawRows) -> RawRows:
        """A run's final rules, with any columns that only the problem can give."""
        return rules

    def _close(self) -> None:
        """Called when its run is over, however that came about."""

    @inline
    def reset(self, testing: bool, random: Random) -> None:
        """Start an episode."""

    @kernel
    def observe(self, random: Random) -> None:
        """Write what the learner sees into `input`."""

    @inline
    def step(self, action: int, random: Random) -> None:
        """Set `payoff` and `done`, and keep `score`."""
        raise NotImplementedError("a problem needs `step`")

    @kernel
    def begin(self, testing: bool, random: Random) -> None:
        self.score, self.possible_score = 0.0, 1
        self.done = self.cut = False
        self.reset(testing, random)
        if self.multi_step and self.memory_bits:
            self.memory_register.clear()
        self.look(random)

    @kernel
    def look(self, random: Random) -> None:
        self.observe(random)
        if self.multi_step and self.memory_bits:
            self.memory_register.show_with(self.input)

    @kernel
    def take_action(self, action: int, random: Random) -> None:
        if self.multi_step and self.memory_bits:
            action = self.memory_register.take(action)
        self.payoff = 0.0
        self.step(action, random)
        if self.is_variant and not (
            abs(self.payoff) <= MAX_REWARD and abs(self.score) <= MAX_REWARD
        ):
            raise ValueError("the problem gave a payoff or a score that is no finite number")
        self.reward = self.payoff
        if self.reward_noise > 0.0:
            self.reward += self.reward_noise * self.noise.draw()

    @kernel
    def write_numbers(self) -> None:
        """Write the present input into `input_values`, unrounded, if the learner reads them."""

    @kernel
    def next_case(self, random: Random) -> None:
        """If it `has_cases`: take in `values` for the last, then show the next or end the check."""
