# The grammar of plans.py. `<rule>` is one of that rule's lines, and `[a|b]` one of its parts.
# A, B and C speak, and M is only mentioned. `{task}` is "print the forms", `{it}` "print them" and `{doing}`
# "printing the forms". In a scene, " / " ends a turn, `=` starts the summary, and an empty turn is dropped.
scene:
  # The task is reassigned.
  - "<plan> / <drop> / B: <take> / <thanks> = <B instead>"
  - "<plan> / <drop> / B: <take> / <thanks> = <B instead>"
  - "<plan> / <drop> / C: <take> / <thanks> = <C instead>"
  - "<plan> / <drop> / A: <pass> / B: <yes> / <thanks> = <B instead>"
  - "<plan> / <drop> / A: {C}, <pass> / C: <yes> / <thanks> = <C instead>"
  - "<plan> / B: <object> / A: <concede> / B: <take> / <thanks> = {B} will {task}[| instead of {A}]."
  - "<plan> / B: <object> / A: <concede> <pass> / B: <yes> = {B} will {task}[| instead of {A}]."
  - "A: <claim> / B: [<object>|<better>] <take> / A: [<give way>|<thank>] = {B} will {task}[| instead of {A}]."
  - "A: <claim> / B: <better> / A: <give way> / B: [<yes>|<take>|] = {B} will {task}[| instead of {A}]."
  - "<plan> / <drop> / B: <arranged> / <fine> = {A} {reason}, so {M} will {task}."
  - "<plan> / A: <retract> {excuse}. <arranged> / B: <ok> = {A} {reason}, so {M} will {task}."
  - "A: <M plans> / B: [No, |Sadly |Didn't you hear? |]{M} {reason}. / A: <dismay> / B: <take> / <thanks> = {M} {reason}, so {B} will {task}."
  - "A: <M plans> / B: {M} {reason}. / A: [Then|OK,|In that case] I'll {it}[| myself]. / [B: <ok>|] = {M} {reason}, so {A} will {task}."
  - "A: <claim> [And you|You can|Could you] {other}. / B: [Can we swap?|I'd rather do it the other way round.|Let's trade.] / A: <give way> = {B} will {task} and {A} will {other}."
  - "A: <claim> / B: [And |]I'll {other}. / <drop> / C: I'll {task}[| then]. = {B} will {other}. <C instead>"
  # The assignee does not change.
  - "A: <claim> / B: <offer> / A: <keep> / [B: <ok>|] = {A} will {task}{when}."
  - "A: <claim> / B: <object> / A: <keep> / [B: <ok>|] = {A} will {task}{when}."
  - "A: <claim> / B: <offer> / A: <give way> / B: <retract> {excuse}. / A: <take back> = {B} {reason}, so {A} will {task}."
  - "<plan> / A: <retract> {excuse}. / B: [So when?|What now?|<dismay>|<offer>] / A: I'll {it} {later}[| instead]. = {A} {reason} and will {task} {later}."
  - "A: <claim> / B: [And |OK, |Then |]I'll {other}. / [<fine>|] = {A} will {task}{when}[ and|.] {B} will {other}."
  - "A: <claim> / B: I'll {other}. / C: [What about me?|Need anything else?|<ok>] / A: [We're all set.|Just come.|] = {A} will {task}{when} and {B} will {other}."
  # A request is granted or refused.
  - "A: <ask> / B: <yes> / <thanks> = {B} will {task}{when}."
  - "A: {excuse}. <ask> / B: <yes> / <thanks> = {A} {reason}, so {B} will {task}{when}."
  - "A: {C}, <ask> / B: [Good idea.|Yes please!|Oh, I forgot about that.] / C: <yes> = {C} will {task}{when}."
  - "A: <ask> / B: <no> {excuse}. / A: <take back> / [B: <ok>|] = {B} {reason}, so {A} will {task}."
  - "A: {B}, <ask> / B: <no> {excuse}. / C: <take> / <thanks> = {B} {reason}, so {C} will {task}."
  - "A: <anyone> / B: <no> / C: <take> / <thanks> = {C} will {task}{when}."
  - "A: <ask> / B: <no> {excuse}. / A: [<dismay>|I see.|Pity.|OK, I'll ask around.] = {B} can't {task}{when}."
  # The assignee is not a speaker.
  - "A: <anyone> / B: <arranged> / <fine> = {M} will {task}{when}."
  - "A: [Should I|Shall I|Do you want me to|Are you going to] {task}? / B: [No.|No need.|Nope,] <arranged> / <fine> = {M} will {task}."
  - "A: <M plans> / B: <ok> [And |]I'll {other}. / [<fine>|] = {M} will {task}{when}. {B} will {other}."
plan:
  - "A: <claim> / B: <ok>"
  - "A: <claim> / B: <thank>"
  - "A: <claim> / B: <ok> / <chat>"
  - "B: <ask> / A: <yes> / [B: <thank>|]"
  - "B: <anyone> / A: <take> / [B: <ok>|]"
  - "B: [You're still|So you are|Remember you're] {doing}{when}[?|, right?] / A: [Yes.|That's the plan.|I am.|Yep]"
chat:
  - "B: [How was your day?|How are you, by the way?|Everything OK?] / A: [Long.|Not bad|All good :)|Don't ask]"
  - "A: [This week is endless|What a morning|It's freezing out there] / B: [Tell me about it|I know!|Haha, yes]"
claim:
  - "[|OK, |By the way, |Just so you know, |Hi! |So ]I'll {task}{when}."
  - "I'll {task}{when}."
  - "I'm [going|planning] to {task}{when}."
  - "I can {task}{when}."
  - "I'm {doing}{when}."
  - "[Let me|I promise I'll|I thought I'd|It's my turn to] {task}{when}."
drop: ["A: <retract> {excuse}.", "A: {excuse}. <cannot>", "A: <retract> {excuse}. <cannot>", "A: <retract> {excuse}. / [B: <dismay>|]"]
retract: ["Actually,", "Wait,", "Oh no,", "Sorry,", "Hang on,", "Hmm, problem:", "Oops,", "Update:", "Forget what I said,", "I spoke too soon,", "Damn it,", "So...", ""]
cannot: ["I can't do it after all.", "I won't manage.", "Count me out.", "Sorry!", "No way I can {it}.", "Someone else will have to."]
take:
  - "[|No worries, |Don't worry, |OK, |It's fine, |All right, |Well, ]I'll {it}[| then| instead| for you]."
  - "[|Then |In that case ]I'll {task}."
  - "[|No problem, |OK, ]I[ can|'ll] do it."
  - "I can {it}[|, no problem|, I have time]."
  - "[I'll take care of it|I've got this|I'll handle it|I'll step in|I'll take over|I'm on it|Leave that to me|I'll sort it out]."
  - "[Looks like|So|I guess] [it's my job now|I'm {doing}|that's on me]."
take back: ["[OK|Right|No problem|Oh well|Understood], I'll {it} myself.", "Then I'll do it[| myself| after all].", "[I suppose|Looks like] it's [down to me|my job] then.", "OK, I'll {task}[| then]."]
pass: ["[Could|Can|Would] you {it}[| instead| for me]?", "[Could|Can] you do it[| instead]?", "Any chance you could [take over|step in|cover for me]?", "It'll have to be you.", "Over to you?"]
object:
  - "[Aren't you|But you're|I thought you were] [on holiday|at the dentist|in training|abroad|on call|at a wedding] [then|that day]?"
  - "You[ already have too much to do|'ve done enough| look exhausted| should rest| did it last week| won't have time]."
  - "[Do you even have|But you don't have|You'd need] [the password|the right tools|a permit|a car|the details]."
  - "[Are you sure?|Really?|Bad idea.] [It went badly last time|You've never done it before|It's a long way for you]."
better: ["I'm [closer|there anyway|free all day|faster at it|better at that], [it makes more sense if I do it|why don't I|let me].", "[Isn't it|It's] my turn[| now].", "It's [easier|quicker|cheaper] if I {it}.", "Please let me {it}, I [owe you one|enjoy it|have everything here]."]
concede: ["Oh, right.", "Good point.", "You're right.", "Ah, I didn't think of that.", "Hmm, that's true.", "Oops."]
give way: ["OK, you do it.", "Be my guest.", "Deal.", "Fine by me.", "Sure, why not.", "Works for me, thanks.", "OK then.", "Please do."]
offer: ["[Want me to|Shall I|Should I] {it}[| instead]?", "I could {it} if you like.", "I can do it, if that helps.", "Or I could?"]
keep: ["[No|Thanks, but no|Nah], [I'll manage|I've got it|I want to do it|it's no trouble].", "[Don't worry|It's OK|No need], I'll {it}[| anyway| as planned].", "That's sorted, I'm still doing it."]
ask: ["[Could|Can|Would|Will] you {task}{when}[|, please]?", "[Please|Don't forget to|I need you to|Remember to] {task}{when}.", "How about you {task}{when}?", "Any chance you could {task}{when}?"]
anyone: ["[Who's going to|Who can|Can anyone|Could somebody] {task}{when}?", "[Somebody has|We still need] to {task}{when}.", "Who's {doing}{when}?"]
"yes": ["Sure.", "OK", "Of course.", "Yes, no problem.", "Will do.", "Consider it done.", "Yeah, fine.", "Gladly.", "Alright", "Why not", "I guess so", "👌"]
"no": ["Sorry, no.", "I can't.", "No way.", "Not this time.", "I'd love to, but no.", "Afraid not.", "Nope."]
M plans: ["{M} [is going to|said {he}'d|promised to|is supposed to] {task}{when}.", "{M} is {doing}{when}."]
arranged:
  - "I [spoke to|texted|called|asked] {M}[ and|,] {he}'ll [{it}|do it]."
  - "{M} [offered|agreed|promised|volunteered] to [{it}|do it]."
  - "My [neighbour|friend|colleague|flatmate] {M} [will {it}|is doing it]."
  - "{M}[ is|'s] [taking care of it|on it|{doing}]."
dismay: ["Oh no!", "Seriously?", "Ugh.", "That's bad luck.", "What do we do now?", ":("]
ok: ["OK.", "Great.", "Good.", "Sounds good.", "Perfect!", "Nice", "Alright.", "Super", "k"]
thank: ["Thanks!", "Thank you.", "You're a star.", "Thx", "I owe you.", "Lifesaver!", "Cheers"]
thanks: ["A: <thank>", "A: <ok>", ""]
fine: ["A: <ok>", "A: [What a relief.|That's kind.|Good to know.]"]
B instead: ["{A} {reason}, so {B} will {task}.", "{B} will {task}{when}, because {A} {reason}."]
C instead: ["{A} {reason}, so {C} will {task}.", "{C} will {task}{when}, because {A} {reason}."]
when: ["", "", "", "", " today", " tonight", " tomorrow", " on Monday", " on Saturday", " after work", " in the morning", " at 5", " this weekend"]
later: ["on Tuesday", "next week", "the day after", "on Sunday", "a bit later"]
# Each entry is "excuse; reason": the wording in a turn, and its third-person form in the summary.
excuse:
  - "I have to work late; has to work late"
  - "I've got a fever; has a fever"
  - "I'm stuck in traffic; is stuck in traffic"
  - "my train was cancelled; has no train"
  - "I have an exam; has an exam"
  - "I'm out of town; is out of town"
  - "they just gave me an extra shift; has an extra shift"
  - "I missed the bus; missed the bus"
  - "I have a doctor's appointment; has a doctor's appointment"
  - "I'm completely broke; has no money"
  - "I sprained my wrist; has a sprained wrist"
  - "I've got guests coming; has guests coming"
  - "I have a deadline; has a deadline"
  - "I'm feeling awful; feels unwell"
  - "the kids are sick; has sick kids"
  - "I double-booked myself; is double-booked"
  - "I don't know how; doesn't know how"
  - "I have no time; has no time"
  - "I lost my wallet; lost a wallet"
  - "I'm on a business trip; is on a business trip"
  - "the internet is down here; has no internet"
  - "something came up; is busy"
  - "I've got a terrible headache; has a headache"
  - "I'm still at the airport; is still at the airport"
  - "I have a job interview; has a job interview"
  - "my car won't start; has car trouble"
  - "I'm too tired; is too tired"
  - "I have practice; has practice"
  - "I'm running really late; is running late"
  - "I've been sent to a workshop; has a workshop"
