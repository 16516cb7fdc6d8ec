"""Gymnasium environments. They run in Python, and call the learner's kernels step by step."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from lcscore.compiler import Random
from lcscore.conditions.bits import unpack
from lcscore.errors import InputError
from lcscore.interface import TINY, Inputs, Settings, adapted, parameter
from lcscore.interface.spaces import MAX_REWARD, TOP_REWARD, Shape
from lcscore.learners.xcsf import MOST_FOR_RLS, XCSF
from lcscore.plugins.inputs.isolation import seed_global_generators
from lcscore.plugins.inputs.packages import require
from lcscore.plugins.source import PluginSource
from lcscore.problems.base import CHECK_EPISODES, MAX_STEPS, Problem
from lcscore.problems.gym.making import Recipe, close, find
from lcscore.problems.gym.spaces import AsBits, AsLevels
from lcscore.problems.gym.survey import Survey, survey
from lcscore.problems.register import MEMORY_BITS

# The keys of a run's inputs. SOURCE is absent if the environment has no local code or data.
SURVEY, SOURCE, PACKAGES = "env", "env_source", "env_packages"
DEFAULT_STEPS = 1000
NO_LIMIT = "no step limit but max_steps"
# Neighbouring states differ little in value, so general rules or a busy GA blur the best action.
FOR_BOXES = {
    **{"p_wildcard": 0.0, "cover_spread": 0.15, "mutation_step": 0.05},
    **{"theta": 200, "gamma": 0.9, "population_size": 2000},
}
# XCSF's rules can be wide, and weak selection lets many share a vote. Many random actions keep
# failures in view once the policy avoids them.
XCSF_FOR_BOXES = {
    **{"population_size": 400, "p_wildcard": 0.5, "rls_delta": 20, "gamma": 0.99, "advantage": 0.9},
    **{"exploration": "epsilon_greedy", "exploration_rate": 0.8, "test_episodes": "frozen"},
    **{"accuracy_power": 1, "tournament_size": 0.1, "trials": 800, "record_every": 10},
}
MOST_FOR_QUADRATIC = 10  # inputs; the cost grows with their fourth power


def recipe_of(settings: Settings, inputs: Inputs) -> Recipe:
    return Recipe(settings["env"], settings["env_options"], inputs.get(SOURCE))


def require_packages(inputs: Inputs) -> None:
    """Refuse other versions than those that an environment was planned with."""
    if PACKAGES in inputs:
        _require(inputs[PACKAGES])


@lru_cache
def _require(packages: str) -> None:
    require(json.loads(packages), "the environment")


def survey_in(inputs: Inputs) -> Survey:
    if SURVEY not in inputs:
        raise InputError("inputs lacks the environment: give what lcscore.read_inputs returns")
    return Survey.from_text(inputs[SURVEY])


_survey_once = lru_cache(survey)


class GymProblem(Problem):
    """A Gymnasium environment with discrete actions."""

    name = "gymnasium"
    version = 2
    is_compiled = False
    real_inputs = True
    shows_input_at_cut = True
    defaults = {"target": None, "window": 100, "trials": 2000}  # noqa: RUF012

    env: str | None = parameter(None, "the id for gymnasium.make", nullable=True, structural=True)
    env_options: str = parameter(
        "", "its keywords, as in 'is_slippery:false map_name:8x8'", structural=True
    )
    max_steps: int = adapted(
        MAX_STEPS,
        default=DEFAULT_STEPS,
        meaning=f"{MAX_STEPS.meaning}; by default the environment's own limit, if that is longer",
    )
    check_episodes: int = CHECK_EPISODES
    memory_bits: int = MEMORY_BITS
    reward_scale: float = parameter(TOP_REWARD, "factor on the rewards learnt from", low=TINY)

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(settings, inputs, seed)
        require_packages(inputs)
        self.environment = recipe_of(settings, inputs).make(seed)
        space, scales = self.environment.observation_space, survey_in(inputs).scales
        self.encode = AsLevels(space, scales) if scales else AsBits(space)
        self.first_action = int(self.environment.action_space.start)
        # Gymnasium's own environments use no global generator, and seeding those takes a while.
        self.is_stock = PACKAGES in inputs and ":" not in settings["env"]

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        return survey_in(inputs).shape

    @classmethod
    def fitted_defaults(cls, learner: Any, settings: Settings, inputs: Inputs) -> dict[str, Any]:
        """From the inputs alone: a report asks too, and must never make the environment."""
        found = survey_in(inputs)
        fitted: dict[str, Any] = dict(FOR_BOXES) if found.scales else {}
        if found.scales and issubclass(learner, XCSF):
            fitted = XCSF_FOR_BOXES | {
                "predictor": "quadratic" if found.length <= MOST_FOR_QUADRATIC else "linear",
                "weight_update": "rls" if found.length <= MOST_FOR_RLS else "nlms",
                "mu": float(f"{1 / (2 * found.length):.2g}"),
            }
        if found.step_limit and found.step_limit > DEFAULT_STEPS:
            fitted["max_steps"] = min(found.step_limit, MAX_STEPS.high)
        return fitted

    @classmethod
    def read_inputs(cls, settings: Settings) -> Inputs:
        recipe, packages = find(settings["env"], settings["env_options"])
        if packages is None:  # the calling program may register another under the same name
            return {SURVEY: survey(recipe).to_text()}
        return {
            SURVEY: _survey_once(recipe).to_text(),
            PACKAGES: json.dumps(packages, sort_keys=True),
            **({SOURCE: recipe.source} if recipe.source else {}),
        }

    @classmethod
    def describe(cls, settings: Settings, inputs: Inputs) -> list[str]:
        found, packages = survey_in(inputs), json.loads(inputs.get(PACKAGES, "{}"))
        source = inputs.get(SOURCE, PluginSource("", {}))
        kind = "a Box" if found.scales else "bits"
        limit = f"a limit of {found.step_limit:,} steps" if found.step_limit else NO_LIMIT
        return [
            f"inputs are {kind} of length {found.length}; {found.actions} actions; {limit}",
            *([f"code {source.mark}"] if SOURCE in inputs else []),
            *replace(source, packages=packages).describe(),
        ]

    def _close(self) -> None:
        close(self.environment)

    def reset(self, testing: bool, random: Random) -> None:
        seed, self.steps = random.below(2**32), 0
        if not self.is_stock:
            seed_global_generators(seed)
        self.observation, _ = self.environment.reset(seed=seed)

    def observe(self, random: Random) -> None:
        self.input[:] = self.encode(self.observation)

    def write_numbers(self) -> None:
        if isinstance(self.encode, AsLevels):
            self.input_values[:] = self.encode.numbers
        else:
            self.input_values[:] = unpack(self.input[None], self.space.length)[0]

    def step(self, action: int, random: Random) -> None:
        self.observation, reward, done, cut, _ = self.environment.step(action + self.first_action)
        self.steps += 1
        self.done, self.cut = bool(done), bool(cut) or self.steps >= self.max_steps
        self.score += float(reward)
        self.payoff = self.reward_scale * float(reward)
        if not abs(self.payoff) <= MAX_REWARD:
            raise ValueError(f"the environment gave a reward of {reward}")
