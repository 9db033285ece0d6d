"""The algorithm, as its equations read.

Read layers, labels, negatives, objectives, rule, network, step, optimisers and loop, in that order.
"""
