"""XCS's parameters. The two presets are one implementation with different defaults."""

from lcscore.learners import base, exploration
from lcscore.parameters import TINY, Parameter, choice, only_if, probability, with_defaults
from lcscore.rules.genetics import CROSSOVERS

EXPONENTIAL, POWER = range(2)
BY_CHANCE, BY_AGE = range(2)
ROULETTE, TOURNAMENT = range(2)
FREE, NICHE = range(2)
UPDATE, UPDATE_AND_GA, FROZEN = range(3)


def breeds(ga: bool) -> bool:
    return ga


def crosses(ga: bool, nu: float) -> bool:
    return ga and nu > 0


def offers_mutation(ga: bool, nu: float, mutate_after_crossover: bool) -> bool:
    return ga and (mutate_after_crossover or nu < 1)


def mutates(ga: bool, nu: float, mutate_after_crossover: bool, mu: float) -> bool:
    return offers_mutation(ga, nu, mutate_after_crossover) and mu > 0


def subsumes(ga: bool, ga_subsumption: bool, action_set_subsumption: bool) -> bool:
    return (ga and ga_subsumption) or action_set_subsumption


XCS = (
    base.BETA,
    Parameter("epsilon0", float, 10.0, "error ε₀ up to which a rule is fully accurate", low=TINY),
    probability("alpha", 0.1, "fall α of accuracy beyond epsilon0", low=TINY),
    Parameter(
        "theta", float, 3.0, "GA period θ in learning steps; see ga_timing", low=1, matters=breeds
    ),
    *only_if(offers_mutation, base.MU),
    *only_if(breeds, base.NU),
    base.POPULATION_SIZE,
    base.P_WILDCARD,
    base.GAMMA,
    base.GA,
    choice(
        "accuracy",
        ("exponential", "power"),
        "accuracy beyond ε₀: 0.1 α^((ε−ε₀)/ε₀), or α (ε/ε₀)^−accuracy_power",
    ),
    Parameter(
        "accuracy_power",
        float,
        5.0,
        "exponent of power accuracy (ν elsewhere)",
        high=1000,
        matters=lambda accuracy: accuracy == "power",
    ),
    choice(
        "ga_timing",
        ("chance", "age"),
        "the GA runs with chance 1/theta, or once the set's mean time since a GA exceeds theta",
        matters=breeds,
    ),
    choice("selection", ("roulette", "tournament"), "how parents are chosen", matters=breeds),
    probability(
        "tournament_size",
        0.4,
        "share of the action set in a tournament",
        low=0.001,
        matters=lambda ga, selection: ga and selection == "tournament",
    ),
    choice("crossover", CROSSOVERS, "kind of crossover", matters=crosses),
    choice(
        "mutation",
        ("free", "niche"),
        "to either other symbol, or between # and the input",
        matters=mutates,
    ),
    Parameter(
        "mutate_after_crossover",
        bool,
        False,
        "whether crossed children also mutate",
        matters=crosses,
    ),
    Parameter(
        "ga_subsumption",
        bool,
        True,
        "whether a parent absorbs a child that it subsumes",
        matters=breeds,
    ),
    Parameter("action_set_subsumption", bool, False, "whether action sets absorb subsumed rules"),
    Parameter(
        "subsumption_experience",
        int,
        20,
        "experience beyond which a rule may subsume",
        matters=subsumes,
    ),
    Parameter("deletion_experience", int, 20, "experience beyond which low fitness is punished"),
    probability("deletion_fraction", 0.1, "share of the mean fitness that counts as low"),
    Parameter("mam", bool, True, "whether young rules learn at rate 1/experience, if above beta"),
    Parameter("fitness_weighting", bool, True, "whether fitness weights the rules' predictions"),
    Parameter("gradient_descent", bool, False, "scale a prediction's step by its share of fitness"),
    Parameter(
        "condense_after",
        int,
        None,
        "learning trial after which crossover and mutation stop",
        nullable=True,
        matters=breeds,
    ),
    choice(
        "test_episodes",
        ("update", "update_and_ga", "frozen"),
        "what test episodes of a multi-step problem change",
        matters=lambda multi_step: multi_step,
    ),
    *exploration.PARAMETERS,
)

BUTZ_WILSON = with_defaults(
    XCS,
    theta=25.0,
    mu=0.04,
    nu=0.8,
    accuracy="power",
    ga_timing="age",
    crossover="two_point",
    mutation="niche",
    mutate_after_crossover=True,
)
