"""What a message asks of past chats, judged from a few examples. No chat model is called."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from memories.recall.examples import Fitted, Sorter
from memories.recall.keywords import Scores
from providers.embedding import Vectors, unit_rows

_REQUESTS = Sorter[str](
    {
        "resume": """
            Let's pick up where we stopped.
            Where were we?
            Let's get back to what we were working on.
            Carry on from our last conversation.
            Can we continue our earlier discussion?
            Resume the work we left unfinished.
            Shall we go on from the point we had reached?
            I'm back, let's keep going with what we started.
            How far had we got?
            Take it from the place where we left things.
            We broke off halfway, please continue.
            Pick it up again from our last session.
            What did we leave open?
            On repart de là où on en était.
            Reprenons notre discussion.
            Où en étions-nous ?
            Sigamos con lo que estábamos haciendo.
        """,
        "recap": """
            What did we talk about last time?
            Remind me what we were doing in our previous chat.
            What was our latest conversation about?
            Recap our last session.
            What did we discuss most recently?
            De quoi parlait notre dernière conversation ?
        """,
        "courtesy": """
            Hello!
            Hi, how are you?
            Good morning.
            Hello! How can I help you?
            Thank you.
            Thanks!
            You're welcome.
            See you next time.
        """,
        "assent": """
            OK.
            Yes.
            Yes, please.
            No.
        """,
        # Close to the first two in wording, and not in meaning.
        "other": """
            Continue.
            Go on.
            Continue the story.
            Keep going, give me five more.
            Where are we?
            Where did I leave it?
            Where did we go on holiday?
            Let's start.
            Let's write a poem.
            Let's talk about something else.
            Stop there.
            What can we talk about?
            How do I resume a download?
            I stopped running and want to start again.
            We are going back to Spain in May.
            We took a break halfway up the hill.
            When do I pick up the parcel?
            What did you recommend?
            What did we decide about the roof?
            Which song did I mention last time?
            What did I cook yesterday?
            How did we solve it?
            How did my sales go over the last quarter?
            Review my progress from the beginning until today.
            Summarise this article.
            How do I start a conversation?
        """,
        # These also show what cosine the embedder gives by chance.
        "unrelated": """
            The ferry to the island leaves at noon.
            What is the boiling point of ethanol?
            My brother is learning to play the drums.
            How do I sort a list in the database?
            The court ruled that the contract is void.
            I think the soup needs a little more salt.
        """,
    }
)
# The same questions with and without it, so that nothing else tells the two apart.
_IS_LAST_TIME = Sorter[bool](
    {
        True: """
            What did you suggest last time?
            Use the same format as last time.
            Last time we talked about my garden.
            Which song did I mention in our last conversation?
            What was the result the previous time?
            Show me the code from our previous chat.
            Qu'avais-je commandé la dernière fois ?
            How much did I pay last time?
        """,
        False: """
            What did you suggest?
            Use the same format.
            We talked about my garden.
            Which song did I mention?
            What was the result?
            Show me the code.
            Qu'avais-je commandé ?
            How much did I pay?
        """,
    }
)
_LOOKS_BACK = Sorter[bool](
    {
        True: """
            What did we talk about?
            What did I tell you?
            What did you recommend?
            What did I do that day?
            What did I have?
            Remind me what we decided.
            What was that thing you mentioned?
            How did we solve it?
            Where did I go?
            Which ones did you give me?
            Summarise our conversations.
            De quoi avons-nous parlé ?
            Which paint did you tell me to buy?
            What was the command you gave me?
            How much did the plumber charge me?
            When did I change the tyres?
            Quel itinéraire m'avais-tu conseillé ?
            Remind me of my reasons for selling the boat.
            Give me a summary of how my knee has been.
            Where do things stand with my visa?
            List the ideas I have had for the attic.
            Où en est mon dossier de retraite ?
            Récapitule ce que je t'ai dit de mon jardin.
        """,
        False: """
            What is it?
            How does it work?
            How do I do that?
            Write something for me.
            What should I do?
            What do you recommend?
            I did something today.
            I have an appointment.
            What happened in history?
            Who invented it?
            Hello, how are you?
            Thank you.
            Tell me something.
            Which paint should I buy?
            Give me a command that lists files.
            How much does a plumber charge?
            We changed the tyres this morning.
            Quel itinéraire me conseilles-tu ?
            Give me reasons to buy a boat.
            My knee hurts, what can I do?
            How do I apply for a visa?
            List some ideas for an attic.
            Résume l'histoire des jardins à la française.
        """,
    }
)
_LEANS_BACK = Sorter[bool](
    {
        True: """
            Now make it shorter.
            Translate that into Spanish too.
            Done. What comes after that?
            Right, I have finished. And now?
            Write a title for it.
            Add one more paragraph to it.
            I'm back from lunch, on to the following part.
            I tried it and it still fails.
            Turn those into a table.
            Give me the second one again.
            C'est fait. Et ensuite ?
            Maintenant, rédige-en la conclusion.
        """,
        False: """
            Write a short story about a fox.
            Translate "good night" into Spanish.
            What comes after the Bronze Age?
            I have finished my degree.
            Write a title for a cookery blog.
            How long should a paragraph be?
            What shall I have for lunch?
            My printer fails to connect.
            Make a table of the planets.
            Tell me a riddle.
            Is it going to rain?
            What do you know about me?
            Who is my dentist?
            Hello, how are you?
            Thanks, goodbye.
            Comment faire une béchamel ?
            Rédige une lettre à mon propriétaire.
        """,
    }
)
_SURE = 0.5
_SURE_TO_LEAN, _NEAR = 0.55, 0.4
# A long message scores lower than the examples, and a wrong guess here only widens the search.
_MAY_LOOK_BACK = 0.42
# A message that is this like an example adds no subject to it.
_SAYS_NO_MORE = 0.8
_BLEND_RIDGE = 0.1


@dataclass(frozen=True)
class Intent:
    # "Where were we?", and "What did we talk about last time?".
    resumes: bool = False
    recaps: bool = False
    # "Which wine did you suggest last time?"
    last_time: bool = False
    # It asks about something that was said or done.
    looks_back: bool = False
    # "Now make it shorter."
    leans_back: bool = False
    # A greeting or thanks, which needs nothing.
    courtesy: bool = False
    # False for all of "Where were we?", "Hello" and "Yes, please".
    has_subject: bool = True


class Examples:
    def __init__(self, requests: Fitted[str]) -> None:
        self._requests = requests
        unrelated = requests.examples("unrelated")
        self._chance = min(float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()), 0.95)
        known = requests.examples("resume", "recap")
        shares = np.linalg.solve(known @ known.T + _BLEND_RIDGE * np.eye(len(known)), known)
        self._shares, self._going_back = shares.astype(np.float32), known
        self._empty = requests.examples("courtesy", "assent")

    def likeness(self, cosines: Scores) -> Scores:
        """From 0 for unrelated texts to 1 for the same. Some embedders give any two a cosine of 0.7."""
        return (cosines - self._chance) / (1 - self._chance)

    def intent(self, query: Vectors) -> Intent:
        asks, has_subject = self._requests.scores(query), not self.says_nothing(query[np.newaxis])[0]
        goes_back = asks["resume"] + asks["recap"] >= _SURE
        resumes = goes_back and asks["resume"] >= asks["recap"]
        return Intent(
            resumes=resumes,
            recaps=goes_back and not resumes,
            last_time=_IS_LAST_TIME.scores(query).get(True, 0) > _SURE,
            looks_back=_LOOKS_BACK.scores(query).get(True, 0) > _MAY_LOOK_BACK,
            leans_back=self._leans_back(query),
            courtesy=not (goes_back or has_subject) and asks["courtesy"] > asks["assent"],
            has_subject=has_subject,
        )

    def _leans_back(self, query: Vectors) -> bool:
        """A message far from every example gets a middling score, so it must also be near one."""
        fitted = _LEANS_BACK.fitted(len(query))
        if fitted is None or fitted.scores(query)[True] <= _SURE_TO_LEAN:
            return False
        return bool(self.likeness(fitted.examples(True) @ query).max() >= _NEAR)

    def says_nothing(self, texts: Vectors) -> NDArray[np.bool_]:
        """Which texts have no subject: they would match every greeting, and every request to go on."""
        nearest = (texts @ self._empty.T).max(axis=1)
        # A request to go back has many wordings, so it is compared with the closest blend of the examples.
        blended = (unit_rows(texts @ self._shares.T @ self._going_back) * texts).sum(axis=1)
        return self.likeness(np.maximum(nearest, blended)) > _SAYS_NO_MORE


def examples(size: int) -> Examples | None:
    """For vectors of that size. None while the embedder is down."""
    requests = _REQUESTS.fitted(size)
    return _examples_of(requests) if requests else None


_examples_of = lru_cache(maxsize=2)(Examples)
