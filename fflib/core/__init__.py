"""The algorithm, as its equations read.

Read layers, labels, negatives, objectives, rule, network, step, optimisers and loop, in that order.
The rest is what stands round a step: models, recipes, and the stack for a loop of your own.
"""
