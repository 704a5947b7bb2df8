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
# For the published score. Write new ones for a new fit.
FINAL = (
    "The landlord stopped by around noon.",
    "My cousin bought the house across the street.",
    "We start on the new schedule in March.",
    "Have you seen the letter on the table?",
    "The results were posted an hour ago.",
    "I gave the keys to the night porter.",
    "Our manager wants to see both of us.",
    "So they picked someone from another team.",
    "The doctor moved my appointment again.",
    "That makes three times since the summer.",
    "You told them about it before I did.",
    "My brother is taking the job in another city.",
    "The bank sent the forms back today, and there is a note on the last page.",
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
