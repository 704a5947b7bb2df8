"""Sentences that took no part in fitting. Their words name no emotion, so only the delivery can carry one."""

# Methods were compared on these.
DEVELOPMENT = (
    "My sister is coming to stay with us.",
    "They changed the locks while I was away.",
    "You waited so long for that answer.",
    "I just heard back from the school.",
    "Take it back to the store on Monday.",
    "Our old car finally got sold.",
    "What are you going to do now?",
)
# These were spoken only after the voices were settled.
FINAL = (
    "The landlord came by this afternoon.",
    "She gave the job to my cousin.",
    "We are moving to the coast in April.",
    "Did you see what he left on the table?",
    "The results came in an hour ago.",
    "I found the old photos in the garage.",
    "My manager wants to see me on Friday.",
    "So the whole family knows about it now.",
    "He called last night, after three years.",
    "That was the last box from the old house.",
    "You never said that she was in town.",
    "They put my name at the top of the list.",
    "The doctor rang while I was at work, and she wants me to come in next week.",
)
MANDARIN = (
    "我姐姐下个月要来我家住。",
    "他们把会议改到明天了。",
    "房东今天下午来过一次。",
    "你等这个消息很久了吧？",
    "我们的旧车终于卖掉了。",
    "经理让我3点去找他。",
    "学校刚才给我打了电话。",
)
