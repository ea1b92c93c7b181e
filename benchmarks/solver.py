"""The double oracle, from boxes and psi, beside quantecon's simplex, which is handed the matrix."""

from functools import partial

import numpy as np
from quantecon.optimize import minmax

from ada_gui.solver import duality_gap, payoff_matrix, solve_game
from benchmarks.timing import best_of, data_parser, print_table


def main() -> None:
    games = np.load(data_parser(__doc__).parse_args().data / "games.npz")
    rows = []
    for size in (250, 1000):
        ours, peers, gaps = [], [], []
        for boxes, psi in zip(games[f"boxes_{size}"], games[f"psi_{size}"], strict=True):
            payoff, answer = payoff_matrix(boxes, psi), solve_game(boxes, psi)
            gaps.append(duality_gap(payoff, answer.predictor, answer.adversary))
            ours.append(best_of(partial(solve_game, boxes, psi)))
            # quantecon's rows maximise, so it gets the adversary's view.
            peers.append(best_of(partial(minmax, np.ascontiguousarray(payoff.T))))
        rows.append(
            (size, 1e3 * np.mean(ours), 1e3 * np.mean(peers), np.sum(peers) / np.sum(ours), max(gaps))
        )
    print_table(("boxes", "ADA, ms", "quantecon, ms", "ratio", "largest gap"), rows)


if __name__ == "__main__":
    main()
