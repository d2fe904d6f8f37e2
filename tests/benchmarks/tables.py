"""Every table by its name. A table is a function of a `Bench` that yields its rows."""

# The imports wait, so that a missing peer package is reported before one of them fails.


def usual_tables():
    from tests.benchmarks import costs, diffs, growth, headline, judging, linear, merges, rules, steps, views

    return {
        "headline": headline.headline,
        "step": steps.steps,
        "late": steps.late_steps,
        "rules": rules.ruled_steps,
        "merge": merges.merges,
        "subtree": views.subtree_views,
        "view": views.pattern_views,
        "diff": diffs.diffs,
        "text": judging.one_sentence,
        "alignment": judging.hard_alignments,
        "growth": growth.growth,
        "linear": linear.linear_steps,
        "freeze": costs.freezing,
        "versions": costs.versions,
        "ledger": costs.ledger,
        "import": costs.importing,
    }


def long_tables():
    from tests.benchmarks import auditing, stores

    return stores.TABLES | auditing.TABLES
