"""What a subject's prefix says about a mail, in the words of the usual mail programs."""

import re

_TAGS = r"(?:[\[【(*<{][^\]】)*>}]{0,60}[\]】)*>}]+[\s:]*|(?:external|extern|ext)\s*[:-]\s*){0,4}"
_COUNTER = r"\s*(?:\[\d+\]|\(\d+\)|\^\d+|\*\d+|\d+)?\s*[:：]"


def _prefix(words: str, end: str = _COUNTER) -> re.Pattern[str]:
    return re.compile(rf"[\s*]*{_TAGS}[\s*]*(?:{words}){end}", re.IGNORECASE)


# Left out, as they more often mean something else: "Ref:", and "VS:" (Finnish reply, Norwegian and
# Danish forward). A lone "R:" and "I:" are Italian Outlook's.
_REPLY = _prefix(
    "re|aw|antw|antwort|sv|svar|vast|res|resp|rép|réf\\.|r|rif|odp|ynt|yan|vá|atb|bls|απ|σχετ"
    "|отв|ответ|відп|回复|回覆|答复|答覆|返信|회신|답장|ตอบกลับ|ตอบ|trả lời|השב|תשובה|رد"
)
_FORWARD = _prefix(
    "fwd?|wg|tr|rv|enc|i|doorst|vb|vs|vl|videresendt?|pd|ilt|İlt|továbbítás|πρθ|пересл|пер"
    "|转发|轉寄|轉發|転送|전달|הועבר|إعادة توجيه"
)
_AUTO_REPLY = _prefix(
    r"auto(?:matic|mated|matically generated)?[ _-]?(?:reply|response|answer)|auto"
    r"|out of (?:the )?office(?: auto ?reply| reply| notification| message)?"
    r"|automatische antwort|abwesenheitsnoti\w+|abwesend|réponse automatique|absence du bureau"
    r"|respuesta automática|resposta automática|risposta automatica|automatisch antwoord"
    r"|automatiskt? svar|autosvar|automaattinen vastaus|odpowiedź automatyczna|otomatik yanıt"
    r"|automatická odpověď|автоматический ответ|автоответ|自动答复|自动回复|自動回覆|自動応答"
    r"|自動返信|자동 회신",
    r"\s*(?:[:：]|$|\(?re:)",
)
_BOUNCE = _prefix(
    r"undeliver(?:able|ed)(?: mail| message)?|returned mail|mail delivery (?:failed|failure)"
    r"|delivery (?:status notification|failure|failed|notification)|failure notice"
    r"|unzustellbar|non remis|no se puede entregar|non recapitabile|onbestelbaar"
    r"|не удается доставить|未送达|退信|配信不能",
    r"",
)


def is_reply(subject: str) -> bool:
    return _REPLY.match(subject) is not None


def is_forward(subject: str) -> bool:
    return (
        _FORWARD.match(subject) is not None
        or subject.lower().startswith("[fwd:")
        or (subject.endswith("(fwd)"))
    )


def is_auto_reply(subject: str) -> bool:
    return _AUTO_REPLY.match(subject) is not None


def sounds_like_bounce(subject: str) -> bool:
    """A customer may write the same about a parcel, so this is never enough alone."""
    return _BOUNCE.match(subject) is not None
