"""The text that applications add to their exports: notices, events and the placeholders of attachments."""

import re
from collections.abc import Sequence

from .discord import is_discord_notice
from .transcript import Omission, OmissionReason

SYSTEM_MARK = "\u200e"  # WhatsApp for iOS puts it before its own text, in any language

FORWARD_SECTION = "{Forwarded Message}"

_MEDIA_TYPE = r"(?:image|video(?: note)?|audio|sticker|GIF|document|Contact card|Media)"
# Each pattern matches a whole line in full, so that speech which only starts with the same words is kept.
_PLACEHOLDER_PATTERNS = {
    OmissionReason.ATTACHMENT: re.compile(
        rf"(?i)(?:.{{1,200}}\.\w{{2,5}} (?:• .{{1,20}} )?)?{_MEDIA_TYPE} omitted"
        r"|<(?=[^<>]{0,30}(?:m[eéií]di|omit|меди|メディア|媒体|媒體|미디어|وسائط|מדיה|मीडिया|medya))[^<>]{1,50}>"
        r"|.{1,200}\.\w{2,5} \((?:file attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado)\)"
        r"|(?:IMG|VID|PTT|AUD|STK|DOC)-\d{8}-WA\d\S*+ \(.{3,30}\)|live location shared"
        r"|location: https://(?:maps\.google|foursquare)\S++"
        r"|\[(?:Photo|Sticker|Video|Voice message|File|Gift|Album|Contact|写真|スタンプ|動画|照片|貼圖)\]"
    ),
    OmissionReason.DELETED_MESSAGE: re.compile(
        r"(?:This message (?:was|has been) deleted|You deleted this message|Diese Nachricht wurde gelöscht"
        r"|Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada"
        r"|Ce message a été supprimé|Vous avez supprimé ce message|Questo messaggio è stato eliminato"
        r"|Dit bericht is verwijderd)(?: as admin)?\.?"
    ),
    OmissionReason.SYSTEM_MESSAGE: re.compile(
        r"(?:☎ Missed|Missed (?:group )?(?:voice|video)) call(?:[,.] (?:Tap|Click) to call back)?\.?"
        r"|☎ Call time [\d:]++"
        r"|Messages (?:and calls are|to this (?:chat|group)[\w ]{1,30}) (?:now secured with )?end-to-end encrypt\w++\."
        r"(?: (?:No one|Only people|Tap) .*)?|Waiting for this message(?:\. This may take a while)?\.?"
        r"|(?:joined|left) #\S++(?: along with .{1,100})?"
    ),
    OmissionReason.REACTION: re.compile(
        r"Reacted to .{1,200} with \"?[^\w\x00-\x7f]{1,20}\"?|Removed an? \S++ reaction from [\"“].{0,200}[\"”]"
    ),
    OmissionReason.QUOTATION: re.compile(r"Replying to [\"“].{0,200}[\"”]:?"),
}
_INLINE_TAG_PATTERNS = {
    OmissionReason.ATTACHMENT: re.compile(r"<[^\W\d_][\w ]{1,20}: [^<>]{1,200}\.\w{2,5}>"),
    OmissionReason.METADATA: re.compile(r"<This message was edited>|\(edited\)$"),
}
_EVENT = (
    r"(?:created (?:the |this )?group|(?:changed|deleted|updated) (?:the|this|their) "
    r"(?:subject|group|phone|settings|message timer)"
    r"|(?:joined|left) (?:using|from the community|the (?:meeting|call|chat|channel|conversation|group|room|session))"
    r"|pinned a message|unsent a message|turned o(?:n|ff) disappearing|security code)"
)
_SENDER_EVENT_PATTERN = re.compile(rf"(?:\S++ ){{1,6}}(?:has )?{_EVENT}\b.{{0,40}}")
_EVENT_PATTERN = re.compile(
    rf"(?:\S++ ){{1,6}}(?:(?:has |was |were )?(?:{_EVENT}|(?:added|removed)(?: [A-Z+~]| you|$)|(?:left|joined)\.?$)"
    r"|is a contact|(?:is |are )?now an admin)|(?:Voice|Video) call(?:[,.]|$)|Messages (?:and calls|to this) "
    r"|.{1,300} (?:Tap|Click) (?:to|for) [\w ]{1,30}\.?$|You(?:'re| are) (?:now|no longer) an admin"
    r"|(?:You (?:un)?blocked|This (?:chat|business|group) (?:is|uses|has)|Disappearing messages) "
)
_IRC_EVENT_PATTERN = re.compile(
    r"(?:-!-|\*\*\*|-->|<--|--|={2,3}|[→←⇐⇒]) |(?:Joins|Parts|Quits): "
    r"|(?:\* )?\S++ (?:[(\[][^\s)\]]++[)\]] )?(?:has (?:joined|left|quit)"
    r"|is now known as|sets mode|talking in #|(?:joined|left) #)"
)
_NOTICE_PATTERN = re.compile(
    r"([-=_─━])\1{2,}+|```\w*+"
    r"|(?i:end of transcript|\W{1,5}end of (?:the )?(?:transcript|chat|recording|conversation)\W{1,5})"
    r"|Exported from .{1,40} on \w++ \d\d?, \d{4} .{0,60}"
    r"|View .{1,60}['’]s profile|.{1,60} sent the following messages? at .{1,20}"
    r"|Transcribed by https://otter\.ai|(?:Transcription|Meeting) ended after \d[\d:]++\W*+"
    r"|\*?This editable transcript was computer generated.*|Exported [\d,]++ message\(s\)"
    r"|(?:[^\s:a-z][^\s:]*+ (?:[a-z]{2,3} (?=\S*[A-Z]))?){1,6}(?:started|stopped) transcription"
    r"|--- Log closed .*|\*{4} (?:BEGIN|ENDING) LOGGING AT .*|Session (?:Start|Close|Time): .{15,30}\d{4}"
    r"|Session Ident: \S++|Page \d++ of \d++"
    r"|(?:\*++|-->|<--|-!-) \S++ (?:[(\[][^\s)\]]++[)\]] )?has (?:joined|left|quit)\b.*"
)
# The controls and the reactions that are copied with the messages of Slack, Teams and Google Chat.
_CONTROL_PATTERN = re.compile(
    r"\d++ repl(?:y|ies)(?: ?(?:Last reply .{1,30}?|\d.{1,20} ago))?(?: ?View thread)?|View thread|\(edited\)|Edited"
    r"|Last reply .{1,40}|\d++ \w++ reactions?(?: with .{1,30})?\.?"
    r"|has context menu|Originally sent: .{1,30}|replied to a thread:.*"
    r"|Tapbacks:|(?:Loved|Liked|Disliked|Laughed|Emphasized|Questioned) by [^.!?]{1,40}"
    r"|This message responded to an earlier message\."
)
_NAMED_REACTION_PATTERN = re.compile(r"[^:]{1,200}:[\u2600-\u27bf\U0001f300-\U0001faff][^\w\x00-\x7f]{0,10}")  # Zoom
_REACTION_NAME_PATTERN = re.compile(r":[\w+-]++:(?::skin-tone-\d:)?|like|heart|laugh|surprised")
_REACTION_COUNT_PATTERN = re.compile(r"(?::[\w+:-]+?: ?\d{1,3} ?)++|(?:like|heart|laugh|surprised) \d{1,3}")
# The sections of DiscordChatExporter. The text of those without a reason is kept.
_SECTION_REASONS = {
    "{Attachments}": OmissionReason.ATTACHMENT,
    "{Stickers}": OmissionReason.ATTACHMENT,
    "{Reactions}": OmissionReason.REACTION,
    "{Embed}": None,
    "{Components}": None,
    FORWARD_SECTION: None,
}


def is_notice(text: str) -> bool:
    """Return whether a line outside the headers is a rule, or a notice at the start or the end of a transcript."""
    return bool(_NOTICE_PATTERN.fullmatch(text))


def is_event(text: str) -> bool:
    """Return whether the text of a message without a sender reports a change of the group, in English or in IRC."""
    return bool(_EVENT_PATTERN.match(text) or _IRC_EVENT_PATTERN.match(text))


def is_event_label(label: str) -> bool:
    """Return whether `label` is the part of an event before a colon, such as `Ana changed the subject to`."""
    return bool(_SENDER_EVENT_PATTERN.fullmatch(label) or _IRC_EVENT_PATTERN.match(f"{label}: "))


def remove_placeholders(lines: Sequence[str], omissions: list[Omission], has_controls: bool) -> list[str]:
    """Extract what the sender wrote in a message of a chat application.

    Args:
        lines: The normalized lines of the message, none of which is empty.
        omissions: Receives the removed text.
        has_controls: Whether the layout is that of a chat window, which shows controls and reactions below the text.

    Returns:
        The remaining lines, such as the caption below the placeholder of an image.
    """
    remaining_lines = []
    section_reason = None
    for index, line in enumerate(lines):
        reason = section_reason
        if line in _SECTION_REASONS:
            reason, section_reason = OmissionReason.METADATA, _SECTION_REASONS[line]
        elif index == 0 and has_controls and is_discord_notice(line):
            reason = OmissionReason.SYSTEM_MESSAGE
        elif index == 0:
            reason = next(
                (reason for reason, pattern in _PLACEHOLDER_PATTERNS.items() if pattern.fullmatch(line)), None
            )
        elif _NAMED_REACTION_PATTERN.fullmatch(line) or (has_controls and _is_reaction(lines, index)):
            reason = OmissionReason.REACTION
        elif has_controls and _CONTROL_PATTERN.fullmatch(line):
            reason = OmissionReason.METADATA
        if reason:
            omissions.append(Omission(reason, line))
            continue
        for tag_reason, pattern in _INLINE_TAG_PATTERNS.items():
            if tags := pattern.findall(line):
                omissions.extend(Omission(tag_reason, tag) for tag in tags)
                line = " ".join(pattern.sub("", line).split())
        remaining_lines.append(line)
    return list(filter(None, remaining_lines))


def _is_reaction(lines: Sequence[str], index: int) -> bool:
    """Recognize the name of a reaction and its count, on one line or two."""
    if lines[index].isdecimal():
        previous_line = lines[index - 1]
        return index > 1 and bool(_REACTION_NAME_PATTERN.fullmatch(previous_line) or " reaction" in previous_line[:20])
    if _REACTION_NAME_PATTERN.fullmatch(lines[index]):
        return index + 1 < len(lines) and lines[index + 1].isdecimal()
    return len(lines[index]) < 200 and bool(_REACTION_COUNT_PATTERN.fullmatch(lines[index]))
