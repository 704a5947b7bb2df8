"""Lines of 25 to 45 words with names and numbers, written by a language model for `long_lines.py`."""
# ruff: noqa: E501

# The rules were corrected on these.
DEVELOPMENT = (
    "Hmm, Siobhan said she'd pick me up at 8, but it's 9:15 now and I've called her 3 times, so I'm starting to think she just forgot.",
    "Mm-hmm, I know. Dr. Okafor said the scan would take 20 minutes, and then I sat there until 4 p.m. with nobody telling me anything at all.",
    "Shh, don't tell Mateo yet, but I found a $50 bill in the coat I haven't worn since 2019, and I'm spending it on his birthday.",
    "Mmm, I read your message last night, Priya, and I honestly didn't know what to say, because 12 years is a long time to be friends with someone.",
)
# For the published score. No rule was changed to suit one of these.
FINAL = (
    "My landlord, Mr. Kowalski, wants another $150 a month starting in June, and I honestly don't know where I'm supposed to find that kind of money.",
    "Niamh finally called me back at 11:30 last night, and we talked for 2 hours about Dad, which we haven't done since the funeral in 2021.",
    "I got the job! They want me to start on March 3, and Rajesh says the team is only 6 people, so I won't get lost.",
    "Um, so Joaquin took the car again without asking, and I had to walk 4 miles to work in the rain, and I was 40 minutes late.",
    "That sounds really frightening, Aisha. If his breathing gets any worse tonight, please call 911 right away, and don't worry about whether you're bothering anyone by doing it.",
    "Grandma Rosalind turns 90 on Saturday, and all 14 of us are driving up to surprise her, even my brother, who swore he couldn't get away.",
    "I studied for 3 weeks and still only got 62% on the exam, and now Professor Lindqvist wants to see me in her office on Friday.",
    "We've had Biscuit since 2012, and the vet says the operation would cost $2,400, with maybe a 50-50 chance that he even makes it through the night.",
    "Oh, Tomasz, that's wonderful news. After 18 months of applications and all those early mornings, you deserve to stop for a moment and really enjoy this.",
    "The baby woke up at 2 a.m. and again at 4:30, and Declan slept through all of it, and then he told me he was tired.",
    "I lent Marisol $300 back in October, and now she's posting pictures from the beach while I'm eating noodles for the 5th night in a row.",
    "It makes sense that you miss her, Kwame. You shared a home for 27 years, and nobody should expect you to feel fine after a few weeks.",
    "My flight to Denver was pushed back to 6:45, so I'm going to miss Anneliese's recital, and I promised her I'd be in the front row.",
    "Well, I ran my first 10 km race on Sunday, and Yusuf was waiting at the finish with the kids, and I just burst into tears.",
    "They moved Mom to room 214 this morning, and the nurse, Imelda, says it could be 3-5 days before we know whether the new medicine is working.",
    "Honestly, I've been at that company since 1998, and Gwendolyn from the front office let me go in a phone call that lasted less than 5 minutes.",
    "That's a lot to carry on your own, Hiroshi. Could you ask your sister to take just 1 or 2 evenings a week, so you can rest?",
    "So Bartholomew next door started drilling at 7 on a Sunday, for the 3rd week running, and when I knocked he just laughed and shut the door.",
    "We finally paid off the last $8,000 of the loan today, and Fatima and I sat in the car outside the bank and didn't say a word.",
    "I haven't heard from Leonie in 9 days, which isn't like her, and I keep going over our last conversation to see what I might have said.",
    "You did the right thing by telling Mrs. Abernathy. A child who is only 8 shouldn't have to sort that out alone, and now he won't have to.",
    "My son Ezekiel leaves for college on August 21st, and I keep walking past his room and looking at the boxes, and I can't make myself help.",
    "Ugh, the heating's been broken for 11 days now, it's 52 degrees in my kitchen, and Vikram from the agency keeps saying somebody will come out tomorrow.",
    "I've been sober for 100 days today, and the only person I've told is Consuelo, because I'm scared that saying it out loud will somehow ruin it.",
    "Wow, 35 years together is something to be proud of. What do you think Eleanor would enjoy more, a big party or a quiet weekend by the lake?",
    "The interview with Ms. Takahashi is at 10:15 tomorrow, and I've changed my shirt 4 times already, and I still can't remember what I wanted to say.",
    "Dimitri and I bought that little house on Maple St. in 2006, and yesterday I handed the keys to a couple who weren't much older than we were.",
    "I'm sorry, Saoirse, that's so unfair. You put in 60 hours that week, and it hurts when someone else stands up and takes the credit for it.",
    "My dad is 78 and still insists on driving, and last Tuesday he scraped Nadia's car and didn't even notice, so now I have to talk to him.",
    "Okay, so Lorenzo proposed on the ferry, in front of about 200 strangers, and I was so surprised that I dropped my coffee all over his shoes.",
)
