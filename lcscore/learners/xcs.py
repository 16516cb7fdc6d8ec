"""XCS (Wilson, 1995), in the order of Butz and Wilson's algorithmic description (2001).

Names in capitals are their procedures. `act` and `learn` are one round of RUN EXPERIMENT: match,
cover, predict, act, update, discover. UCS covers and discovers in the same way, so niches.py holds
GENERATE COVERING CLASSIFIER, RUN GA, subsumption and deletion for both.
"""

from typing import ClassVar, Literal

from lcscore.compiler import Array, Random, exp, formula, inline, kernel, log, power
from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.bits import swap_items
from lcscore.interface import TINY, Inputs, Settings, Shape, parameter, probability
from lcscore.interface.policy import OWN_CHOICE, Exploration
from lcscore.learners.base import BETA, EXPLORATION, EXPLORATION_RATE, GAMMA, INITIAL_PREDICTION
from lcscore.learners.niches import NicheLearner, NicheRule
from lcscore.plugins.guards import check_payoff
from lcscore.population.macroclassifiers import FITNESS_FLOOR
from lcscore.population.prediction import WeightedMeans
from lcscore.population.slots import ActionSet
from lcscore.population.vectorised import vectorised

MOST_COVERINGS = 1_000_000  # in one step
# Added to what would otherwise decay towards zero for ever, turn subnormal and slow the CPU.
NEGLIGIBLE = 1e-100
LEAST_ACCURACY = 1e-300  # so that, if every accuracy is zero, all rules count alike
ABOVE_ANY_ERROR = 1e300


class XCSRule(NicheRule):
    """A classifier of XCS. With the inherited ones, its eight numbers fill one cache line."""

    prediction: float
    error: float


class XCS(NicheLearner):
    """XCS with exponential accuracy, a GA that runs by chance, and free mutation."""

    name = "xcs"
    predicts_payoff = True
    stored_fields: ClassVar[tuple[str, ...]] = ("prediction", "error")
    # A random action needs no prediction array, so none is made unless a variant may read it.
    always_predicts: ClassVar[bool] = False

    beta: float = BETA
    epsilon0: float = parameter(
        10.0, "error ε₀ up to which a rule is fully accurate", low=TINY, span=(1, 200)
    )
    alpha: float = probability(
        0.1, "factor α by which accuracy falls beyond epsilon0", low=TINY, span=(0.01, 1)
    )
    gamma: float = GAMMA
    exploration: Exploration = EXPLORATION
    exploration_rate: float = EXPLORATION_RATE
    initial_prediction: float = INITIAL_PREDICTION
    accuracy: Literal["exponential", "power"] = parameter(
        "exponential", "accuracy beyond ε₀: 0.1 α^((ε−ε₀)/ε₀), or α (ε/ε₀)^−accuracy_power"
    )
    accuracy_power: float = parameter(
        5.0,
        "exponent of power accuracy (ν elsewhere)",
        high=1000,
        matters=lambda accuracy: accuracy == "power",
    )
    mam: bool = parameter(True, "whether a rule learns at rate 1/experience while that tops beta")
    fitness_weighting: bool = parameter(True, "whether fitness weights the rules' predictions")
    gradient_descent: bool = parameter(
        False, "whether a prediction's update is scaled by the rule's share of the set's fitness"
    )
    update_order: Literal["error_first", "prediction_first"] = parameter(
        "error_first",
        "whether a rule's error is updated before its prediction, or after it",
        neutral="error_first",
    )
    test_episodes: Literal["update", "update_and_ga", "frozen"] = parameter(
        "update",
        "whether test episodes of several steps update the rules, also run the GA, or do neither",
        matters=lambda multi_step: multi_step,
        builds=True,
    )

    rules: Array[XCSRule]
    mean_predictions: WeightedMeans
    step: int  # within the episode
    imposed_action: int = OWN_CHOICE
    log_alpha: float
    last_alpha: float  # from which `log_alpha` was computed
    # Of the action set that is being updated.
    set_fitness: float  # under gradient_descent only
    lowest_error: float

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.learns_in_tests = self.test_episodes != "frozen"
        self.mean_predictions = WeightedMeans(shape.actions)

    # RUN EXPERIMENT. The loop around these calls is `play`, in runs/trials.py.

    @inline
    def begin_episode(self) -> None:
        self.step = 0
        self.trial += not self.testing
        self.rule_slots.tidy(self)

    @kernel
    def act(self) -> int:
        self.time += not self.testing
        self.match_and_cover()
        acts_at_random = self.exploration == "uniform" and not self.testing and self.actions > 1
        if self.step > 0 or self.always_predicts or self.register_bits or not acts_at_random:
            self.predict()
        action = self.choose_action()
        self.form_action_set(self.action_set(self.step), action)
        if self.step > 0:
            self.reinforce_previous()
        return action

    @inline
    def learn(self, reward: float, done: bool) -> None:
        action_set = self.action_set(self.step)
        action_set.reward = reward
        if done:
            self.reinforce(action_set, reward)
        self.step += 1

    @kernel
    def learn_from_cut(self) -> None:
        """An episode that is cut short still pays [A]₋₁ from the input at which it stopped."""
        self.match_and_cover()
        self.predict()
        self.reinforce_previous()

    @inline
    def evaluate(self, random: Random) -> None:
        self.match()
        self.predict()

    @inline
    def action_set(self, step: int) -> ActionSet:
        """[A] of this step, or [A]₋₁ of the one before. The two take turns."""
        return self.odd_set if step & 1 else self.even_set

    @inline
    def reinforce_previous(self) -> None:
        """P = ρ₋₁ + γ max PA. A plugin that reads the input is shown that of [A]₋₁ for it."""
        previous = self.action_set(self.step - 1)
        if self.reads_numbers:
            swap_items(self.input_values, previous.input_values)
        self.reinforce(previous, previous.reward + self.gamma * self.next_value())
        if self.reads_numbers:
            swap_items(self.input_values, previous.input_values)

    @kernel
    def reinforce(self, action_set: ActionSet, payoff: float) -> None:
        if self.step > 0:  # since the set was formed, some of its rules may have been deleted
            self.rule_slots.drop_deleted(action_set)
        if action_set.size == 0:
            return
        self.update(action_set, payoff)
        self.rule_slots.after_update(self, action_set)
        if self.action_set_subsumption:
            self.subsume_action_set(action_set)
        if not self.testing or self.test_episodes == "update_and_ga":
            self.discover(action_set)

    @inline
    def next_value(self) -> float:
        return self.best_value()

    # Match and cover.

    @inline
    def match(self) -> None:
        self.conditions.match(self.conditions.input, keep_earlier=False)

    @inline
    def match_and_cover(self) -> None:
        """GENERATE MATCH SET, with θ_mna equal to the number of actions.

        Deletion may take an action's last rule, so covering repeats until no action is missing.
        """
        self.rule_slots.begin_step(self)
        for _ in range(MOST_COVERINGS):
            self.match()
            action = 0
            while action < self.actions and self.conditions.is_advocated(action):
                action += 1
            if action == self.actions:
                return
            self.cover(action)
        raise ValueError("deletion keeps taking the rules that covering has just made")

    @inline
    def initialise(self, rule: XCSRule) -> None:  # type: ignore[override]
        """A covering rule starts with p = p_I and ε = 0."""
        super().initialise(rule)
        rule.prediction = self.initial_prediction

    # Predict.

    @kernel
    def predict(self) -> None:
        """GENERATE PREDICTION ARRAY: PA[a] = Σ p F / Σ F, over the matching rules of action a."""
        self.conditions.collect(ANY_ACTION, self.match_set, self.rules)
        self.mean_predictions.compute(self, self.match_set, self.values)

    @formula()
    def prediction_of(self, rule: XCSRule) -> float:
        """The payoff p that the rule expects for the present input."""
        return rule.prediction

    @formula(least=0)
    def weight_of(self, rule: XCSRule) -> float:
        """The weight F that its prediction has in the mean."""
        return rule.fitness if self.fitness_weighting else rule.numerosity

    # Act. GENERATE ACTION SET is `form_action_set`, in niches.py.

    @inline
    def choose_action(self) -> int:
        """SELECT ACTION."""
        if self.imposed_action != OWN_CHOICE:
            return self.imposed_action
        return self.best_action(self.random) if self.testing else self.explore()

    @inline
    def explore(self) -> int:
        """The action of a learning step."""
        if self.exploration == "roulette":
            return self.roulette_action()
        if self.exploration == "uniform" or self.random.uniform() < self.exploration_rate:
            return self.random_action()
        return self.best_action(self.random)

    # Update.

    @inline
    def update(self, action_set: ActionSet, payoff: float) -> None:
        check_payoff(self, payoff)
        if self.alpha != self.last_alpha:
            self.last_alpha, self.log_alpha = self.alpha, log(self.alpha)
        if self.gradient_descent:
            self.set_fitness = 0.0
            for rule in self.members(action_set):
                self.set_fitness += rule.fitness
        self.update_action_set(action_set, payoff + NEGLIGIBLE)

    @vectorised
    def update_action_set(self, action_set: ActionSet, payoff: float) -> None:
        """UPDATE SET, and then UPDATE FITNESS. The set's sums are kept for the GA."""
        copies = total_last_ga = 0.0
        lowest_error = ABOVE_ANY_ERROR
        for rule in self.members(action_set):
            rule.experience += 1.0
            if self.update_order == "error_first":
                rule.error = self.new_error(rule, payoff)
                rule.prediction = self.new_prediction(rule, payoff)
            else:
                rule.prediction = self.new_prediction(rule, payoff)
                rule.error = self.new_error(rule, payoff)
            copies += rule.numerosity
            total_last_ga += rule.numerosity * rule.last_ga
            lowest_error = min(lowest_error, rule.error)
        action_set.copies, action_set.total_last_ga = copies, total_last_ga
        self.lowest_error = lowest_error

        accuracies = action_set.scratch
        total_accuracy = 0.0
        for i, rule in enumerate(self.members(action_set)):
            accuracy = max(self.accuracy_of(rule), LEAST_ACCURACY) * rule.numerosity
            accuracies[i] = accuracy
            total_accuracy += accuracy

        fitness_before = fitness_after = 0.0
        for i, rule in enumerate(self.members(action_set)):
            fitness_before += rule.fitness
            fitness = max(self.new_fitness(rule, accuracies[i] / total_accuracy), FITNESS_FLOOR)
            rule.action_set_size = self.new_action_set_size(rule, action_set.copies)
            rule.fitness = fitness
            fitness_after += fitness
            self.deletion_wheel.vote_changed(self, rule)
        action_set.total_fitness = fitness_after
        self.total_fitness += fitness_after - fitness_before

    @formula(0, 1)
    def learning_rate(self, rule: XCSRule) -> float:
        """A young rule averages all that it has seen, and an older one forgets at rate β."""
        return max(self.beta, 1.0 / rule.experience) if self.mam else self.beta

    @formula()
    def new_prediction(self, rule: XCSRule, payoff: float) -> float:
        """p ← p + β (P − p). The gradient is that of Butz, Goldberg and Lanzi (2005)."""
        miss = payoff - rule.prediction
        if self.gradient_descent:
            miss *= rule.fitness / self.set_fitness
        return rule.prediction + self.learning_rate(rule) * miss

    @formula(least=0)
    def new_error(self, rule: XCSRule, payoff: float) -> float:
        """ε ← ε + β (|P − p| − ε)."""
        miss = payoff - rule.prediction
        distance = max(miss, NEGLIGIBLE - miss)  # |P − p|, but never quite zero
        return rule.error + self.learning_rate(rule) * (distance - rule.error)

    @formula(least=0)
    def new_action_set_size(self, rule: XCSRule, copies: float) -> float:
        """as ← as + β (|A| − as), where |A| counts copies."""
        return rule.action_set_size + self.learning_rate(rule) * (copies - rule.action_set_size)

    @formula(least=0)
    def accuracy_of(self, rule: XCSRule) -> float:
        """κ = 1 up to ε₀. Beyond, 0.1 α^((ε − ε₀)/ε₀) (Wilson), or α (ε/ε₀)^−ν (Butz and Wilson).

        Only ratios within an action set count. So where no rule is accurate, κ is given relative
        to the best rule's, which keeps it from underflowing.
        """
        if rule.error <= self.epsilon0:
            return 1.0
        if self.lowest_error > self.epsilon0:
            threshold, factor = self.lowest_error, 1.0
        else:
            threshold, factor = self.epsilon0, self.alpha if self.accuracy == "power" else 0.1
        if self.accuracy == "power":
            return factor * power(threshold / rule.error, self.accuracy_power)
        return factor * exp(self.log_alpha / self.epsilon0 * (rule.error - threshold))

    @formula()
    def new_fitness(self, rule: XCSRule, share: float) -> float:
        """F ← F + β (κ′ − F), where κ′ is its copies' share of the set's accuracy."""
        return rule.fitness + self.beta * (share - rule.fitness)

    # Discover. RUN GA is `run_ga`, in niches.py. These are the parts of it that are XCS's own.

    @inline
    def inherit(self, child: XCSRule, mother: XCSRule, father: XCSRule) -> None:  # type: ignore[override]
        super().inherit(child, mother, father)
        child.prediction = 0.5 * (mother.prediction + father.prediction)
        child.error = 0.5 * (mother.error + father.error)

    @inline
    def is_accurate(self, rule: XCSRule) -> bool:  # type: ignore[override]
        return rule.error < self.epsilon0


class ButzWilsonXCS(XCS):
    """XCS as Butz and Wilson describe it, and as most libraries implement it."""

    name = "xcs_butz_wilson"

    theta = 25.0
    mu = 0.04
    nu = 0.8
    accuracy = "power"
    ga_timing = "age"
    crossover = "two_point"
    mutation = "niche"
    mutate_after_crossover = True
