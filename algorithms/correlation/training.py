"""Train the selector on timings, by Møller's scaled conjugate gradient (Neural Networks 6, 1993)."""

import math
from collections.abc import Callable

import numpy as np

from pantrack.algorithms.correlation.selector import HIDDEN_NEURONS, Selector
from pantrack.algorithms.kalman import Floats

Objective = Callable[[Floats], tuple[float, Floats]]  # weights -> error and its gradient

GOAL_MSE = 0.002
MAX_STEPS = 3000
_PROBE = 1e-5  # Møller's σ: the step over which the gradient's change stands in for the Hessian


def train(patterns: Floats, gains: Floats, seed: int = 0) -> Selector:
    """Fit to patterns of shape (n, 2) and their speed gains, direct time over FFT time (eq. 8).

    The target is tanh(log gain), not its sign alone: near the crossover, where timing noise picks the winner
    and a wrong choice costs nothing, there is then no step to overfit.
    """
    targets = np.tanh(np.log(gains))
    mean, spread = patterns.mean(axis=0), patterns.std(axis=0)
    inputs = (patterns - mean) / spread

    def mean_squared_error(weights: Floats) -> tuple[float, Floats]:
        net = _unpacked(weights)
        hidden = np.tanh(inputs @ net.W10.T + net.b1)
        output = np.tanh(hidden @ net.W21 + net.b2)
        miss = output - targets
        at_output = 2 * miss * (1 - output**2) / len(miss)
        at_hidden = np.outer(at_output, net.W21) * (1 - hidden**2)
        slopes = (at_hidden.T @ inputs).ravel(), at_hidden.sum(axis=0), at_output @ hidden, [at_output.sum()]
        return float(np.mean(miss**2)), np.concatenate(slopes)

    start = np.random.default_rng(seed).normal(size=4 * HIDDEN_NEURONS + 1)
    start[3 * HIDDEN_NEURONS :] *= 0.1  # the output neuron starts far from saturation
    net = _unpacked(scaled_conjugate_gradient(mean_squared_error, start, GOAL_MSE, MAX_STEPS))
    # Fold the inputs' standardisation into the first layer, so the network takes eq. 10's pattern as it is.
    return Selector(net.W10 / spread, net.b1 - net.W10 @ (mean / spread), net.W21, net.b2)


def scaled_conjugate_gradient(objective: Objective, w: Floats, goal: float, max_steps: int) -> Floats:
    """Minimise from `w`, with no line search: each step is Newton's along p, damped as far as needed."""
    error, gradient = objective(w)
    p, damping = -gradient, 1e-6
    for step in range(1, max_steps + 1):
        length2, slope = float(p @ p), float(-p @ gradient)
        if error <= goal or abs(slope) < 1e-30:
            break
        probe = _PROBE / math.sqrt(length2)
        curvature = float(p @ (objective(w + probe * p)[1] - gradient)) / probe
        if curvature + damping * length2 <= 0:
            damping = -2 * curvature / length2 + 1e-12
        delta = curvature + damping * length2
        trial = w + slope / delta * p
        new_error, new_gradient = objective(trial)
        agreement = 2 * delta * (error - new_error) / slope**2  # the fall, over the fall foreseen
        if agreement >= 0:
            restart = step % len(w) == 0
            beta = 0.0 if restart else float(new_gradient @ (new_gradient - gradient)) / slope
            w, error, gradient, p = trial, new_error, new_gradient, beta * p - new_gradient
        if agreement >= 0.75:
            damping /= 4
        elif agreement < 0.25:
            damping += delta * (1 - agreement) / length2
    return w


def _unpacked(weights: Floats) -> Selector:
    n = HIDDEN_NEURONS
    W10, b1, W21, b2 = np.split(weights, [2 * n, 3 * n, 4 * n])
    return Selector(W10.reshape(n, 2), b1, W21, b2.reshape(()))
