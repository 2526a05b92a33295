"""Texts whose words tell their topic."""

import random


def topical(n, classes=4, seed=0, noise=0.0, weights=None):
    """Two of the topic's five words and three of forty common ones. With `noise`, some are of another topic."""
    rng = random.Random(seed)
    topics = rng.choices(range(classes), weights, k=n)
    return [text_of(rng.randrange(classes) if rng.random() < noise else k, rng) for k in topics], [
        f"topic{k}" for k in topics
    ]


def text_of(k, rng):
    return " ".join([f"t{k}_{i}" for i in rng.sample(range(5), 2)] + [f"w{i}" for i in rng.sample(range(40), 3)])


def accuracy_of(model, classes=4):
    texts, labels = topical(200, classes, seed=99)
    return sum(guess == label for guess, label in zip(model.classify_many(texts), labels, strict=True)) / 200
