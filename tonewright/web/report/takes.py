"""SQL for the table `heard`, which holds every ASR and emotion measurement of every take, kept or not."""

# A reworded draft repeats the steps of the reject before it, so a step counts once for its place in a script.
CREATE_HEARD = """
CREATE TABLE heard AS WITH numbered AS (
    SELECT split, slot, attempt, language, id, reason,
        unnest(provenance) AS step, generate_subscripts(provenance, 1) AS number
    FROM (SELECT *, NULL AS reason FROM dialogues UNION ALL BY NAME FROM rejects)),
measured AS (
    SELECT *, step.target AS target, step.stage AS stage, step.outcome AS outcome, step.take AS take,
        from_json(step.params, '{"words": "INT", "errors": "INT", "asked": "TEXT", "emotion": "TEXT"}') AS found
    FROM numbered WHERE step.stage IN ('asr', 'emotion') AND json_valid(step.params))
SELECT id, reason, language, target, stage, outcome, take, found.*,
    row_number() OVER (PARTITION BY split, slot, attempt, number, target, step.params ORDER BY id) > 1 AS is_repeat,
    number = max(number) OVER (PARTITION BY id, target, stage) AS is_last
FROM measured
"""
