"""Every reason for which a dialogue, or a part of one, is not exported as it is."""

WHY = {
    "no_reply": "It has no reply.",
    "no_top_reply": "It has no reply of grade 4, or a judge disputed that grade.",
    "no_grades": "Its replies have no grades.",
    "no_pair": "No undisputed reply of grade 3 or 4 stands above another.",
    "no_query_audio": "Its query has no audio.",
    "low_graded_history": "An earlier reply has a low grade, and would be learned with the last.",
    "broken_tool_call": "Its tools or calls are not the JSON that the dataset's format asks for.",
    "lower_grades": "Only the top reply is a target. The preference format uses the others.",
    "disputed_grade": "A reply whose grade a judge disputed is in no pair.",
    "opening_reply": "A conversation must open with the user, so an assistant's turn before that is dropped.",
    "marks": "Text that looked like a mark, such as <audio>, is written with ‹ and › instead.",
    "turn_without_audio": "A turn with no clip, such as a tool's result, has no record of its own.",
    "questions": "This format has no place for multiple-choice questions.",
    "think": "The think text would favour one reply, so it is in no pair.",
    "history": "OSUM-EChat reads earlier turns only with speech tokens, and the reply depends on them.",
    "later_turns": "OSUM-EChat reads earlier turns only with speech tokens, so only the opening exchange is kept.",
    "tool_calls": "This trainer has no task for function calls.",
    "no_reply_audio": "Its reply has no audio, so it has no speech tokens.",
    "long_reply": "CosyVoice makes no speech tokens for a clip of over 30 s.",
    "long_query": "SLAM-Omni hears only the first 30 s of a query.",
    "earlier_exchange": "An earlier exchange lacks a clip or has one of over 30 s, so it is only context.",
    "no_think": "This format has no place for think text.",
    "think_with_history": "OSUM-EChat has no task with both earlier turns and think text, so the latter is dropped.",
    "long_think": "OSUM-EChat's loader drops think text that is long for its reply's speech, so it is left off.",
    "few_tokens": "OSUM-EChat's loader drops a reply with under 0.8 speech tokens for each token of its text.",
    "replies_as_text": "A graded reply has no clip, so all of the dialogue's replies are given as text.",
    "blocked_word": "OSUM-EChat's loader drops a text that names another assistant or says 'helper'.",
    "length": "OSUM-EChat's loader drops audio outside 0.2 to 200 s, text over 1,200 tokens, and samples over 2,000.",
    "split_name": "`datasets` finds a split of this name only by load_dataset(DIR), not with data_dir=.",
}


class LeftOut(Exception):
    """Raised when a format cannot hold a dialogue. `reason` is a key of `WHY`."""

    def __init__(self, reason: str) -> None:
        super().__init__(WHY[reason])
        self.reason = reason
