"""What people say around a noun phrase. `NP` is the phrase; IS, IT and THEY agree with it."""

_PLEASE = "{|||please }"
_CAN_YOU = "{can you|could you|would you|will you|can you please|could you please}"
_FIND = "{find|find|locate|show me|point to|point out|highlight|mark|select|pick|identify|look for|look at|check}"
_GO = "{go to|walk to|head to|move to|take me to|navigate to|go over to|drive to|lead me to|come to|walk up to}"
_HANDLE = "{clean|wipe|dust|inspect|measure|photograph|take a picture of|have a look at|move|fix|replace|label|scan}"
_FETCH = "{bring me|get me|hand me|pass me|fetch|grab|pick up|get|give me|bring|go get|take|put away}"
_HELLO = "{hey|hi|ok|okay|hello|um|so|excuse me|sorry|robot|hey robot|hmm|now|next|actually|quick question}"

FOR_ANYTHING = (
    *[f"{_PLEASE}{_FIND} NP"] * 4,
    *[f"{_PLEASE}{_GO} NP"] * 2,
    f"{_PLEASE}{_HANDLE} NP",
    *["where IS NP?"] * 3,
    f"{_CAN_YOU} {{{_FIND}|{_FIND}|{_GO}|{_HANDLE}}} NP{{|||| for me}}?",
    f"{_CAN_YOU} {_FIND} NP?",
    "{I need|I want|I'm looking for|I am looking for|I mean|I'd like|we need|I'm after|looking for|I meant} NP",
    "{I need|I want|I'm looking for|I'm trying to find|I can't find|help me find|I'm talking about|let's see} NP",
    "NP{,|} {please|please|thanks|thank you}",
    f"{_HELLO}{{,|,|}} {{{_FIND} NP|where IS NP?|NP|{_GO} NP}}",
    "{do you see|can you see|have you seen|did you spot|where can I find|where do I find|how do I get to} NP?",
    "{tell me|show me|do you know|any idea|I wonder|I forgot|remind me} where NP IS",
    "{how about|what about|which IS|which one is|whereabouts IS} NP?",
    "NP{, where IS THEY?|. where IS THEY?|, can you find IT?|. show IT to me|, that's what I need|. go there}",
    "{what I want is|what I'm after is|the one I mean is|the target is|your goal is|it's|it should be} NP",
    "{I'm in a hurry|I just got here|I need your help|one more thing|I have a job for you|we're almost done}"
    f"{{.|,}} {{{_FIND}|{_GO}}} NP",
    f"{{when you get a chance|if you don't mind|before you go|first of all|after that|if you can}}, {_FIND} NP",
    "{I think|it looks like|they said} NP {IS broken|IS dirty|HAS to go|HAS to be cleaned|HAS to be moved}",
    "{no|no wait|never mind that|forget that|not that}{,|.} {I mean|I meant|I want|find|} NP",
    "{I put it somewhere|I lost something|it must be here}. {check|try|look at} NP",
)
FOR_SMALL_THINGS = (
    f"{_PLEASE}{_FETCH} NP",
    f"{_PLEASE}{_FETCH} NP",
    f"{_CAN_YOU} {_FETCH} NP?",
    "{where did I {put|leave}|can I have|may I borrow|who moved} NP?",
    "{find|get|grab} NP and {bring IT here|bring IT to me|hold on to IT}",
)
# For "a lamp", "any chairs" and "something to sit on".
FOR_INDEFINITE = (
    "IS there NP{|| here| around| anywhere}?",
    "{do you see|do we have|have you got|can you find|where can I find} NP?",
    "{I need|I want|find me|I'm looking for|get me|I could use} NP",
)
FOR_WHAT = (
    "@0 IS CLAUSE?",
    "@0 IS CLAUSE?",
    "@0's CLAUSE?",
    "{show me|tell me|find|point to|I want|can you see} @0 IS CLAUSE",
    "@0 {do you see|is that|have we got|can you see} CLAUSE?",
)
THE_OTHER_ONE = (
    "not the @0 CLAUSE{,|,|.| but} the other {one|one|}",
    "{I don't want|I don't mean|ignore|skip|forget} the @0 CLAUSE{,|.} {|I want |I mean |take |pick }the other one",
    "there are two @0s{.|,} not the ONE CLAUSE, the other{| one}",
    "one of the {|two }@0s is CLAUSE{.|,} {I want|I mean|find|choose} the other{| one}",
    "the other @0, not the ONE CLAUSE",
)
