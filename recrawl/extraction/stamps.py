"""Clocks, counters, advert labels and correction notices, as worded in many languages.

Position and structure decide first. These phrases settle the cases that structure leaves open.
"""

import re

from recrawl.parse.words import ends_sentence, size, words_of

_SPELT = r"an?|one|two|three|four|five|six|seven|eight|nine|ten|a few|eine[rm]|une?|una?|uma?|een"
_AMOUNT = rf"(?:\d{{1,3}}|{_SPELT})"
_JUST_NOW = (
    r"\b(?:just now|moments ago|gerade eben|soeben|à l['’]instant|только что)\b|刚刚|たった今|방금"
)
_BEFORE_IN_SEMITIC = r"منذ|قبل|לפני"
_UNIT = (
    r"(?:[smhdw]|(?:se[ck]|seg|min|dakika|saat|gün|hour|hr|heure|hora|or[ae]|stund|std|uur|tim|"
    r"tunti|godz|hod|day|tag|jour|d[ií]a|giorn|dag|dni|week|woche|sema|settiman|month|monat|mois|"
    r"mes|menit|jam|hari|detik|phút|giờ|ngày|tund|päev|päiv|valand|dien|sat|dan|zi|"
    r"сек|мин|хв|час|год|дн|ден|λεπτ|ώρ)\w{0,6})\.?"
)
_BEFORE = (
    r"vor|il y a|hace|há|fa|acum|prije|pre|před|pred|prieš|pirms|fyrir|för|for|πριν(?: από)?|"
    r"преди|пре"
)
_AFTER = (
    r"ago|fa|geleden|sedan|siden|sitten|tagasi|temu|önce|atrás|(?:yang )?lalu|trước|назад|тому|"
    r"síðan"
)
_CLOCK = (
    rf"\b(?:{_BEFORE}) {_AMOUNT} ?{_UNIT}(?: (?:sedan|siden))?(?!\w)"
    rf"|\b{_AMOUNT} ?{_UNIT}(?:,? \d\d? ?{_UNIT})? (?:{_AFTER})\b"
    rf"|{_JUST_NOW}"
    r"|\d{1,3} ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日|초|분|시간|일) ?(?:前|전)"
    rf"|(?:{_BEFORE_IN_SEMITIC}) (?:\d{{1,3}} )?(?:دق|ساع|يوم|أيام|ثان|דק|שע|ימים|יום)\S*"
    r"|\d{1,3} ?\S{2,8} ?(?:पहले|আগে|پیش|پہلے|ที่แล้ว|წინ|առաջ)"
    r"|\b\d{1,3} (?:(?:perce|órája|napja|iliyopita|zilizopita)\b|(?:\S+ ){1,2}முன்)"
)
_COUNTED = (
    r"(?:comments?|replies|views?|shares?|likes?|votes?|points|reads|reactions|recommendations|"
    r"upvotes?|claps|readers online|(?:people|users|readers) (?:found|like) this|"
    r"kommentar\w*|aufrufe|empfehlungen|commentaires?|vues|partages|comentarios?|comentários?|"
    r"vistas|visualiza\w+|commenti|reacties|komentar\w*|wyświetle\w+|yorum|коммент\w+|просмотр\w*|"
    r"تعليق\w*|مشاهد\w+|תגובות|评论|評論|阅读|浏览|コメント|댓글|조회수?)"
)
_FIGURE = r"\d[\d.,]{0,11} ?[km件条]?"
_COUNTER = (
    rf"(?<![\d.,]){_FIGURE} ?{_COUNTED}(?!\w)|\b{_COUNTED} ?[:：(]? ?{_FIGURE}\)?(?!\w)"
    r"|[♥❤👍👎👏💬👁] ?\d[\d.,]{0,11}k?(?!\w)"
)

CLOCK = re.compile(_CLOCK, re.IGNORECASE)
_LIVE = re.compile(f"{_CLOCK}|{_COUNTER}", re.IGNORECASE)
# Every match of _LIVE holds one of these, which is far quicker to rule out.
_MAYBE_LIVE = re.compile(
    rf"\d|\b(?:{_SPELT}) ?{_UNIT}|{_JUST_NOW}|{_BEFORE_IN_SEMITIC}", re.IGNORECASE
)
_LABEL = r"(?:last |zuletzt )?(?:updated|published|posted|aktualisiert|mis à jour|actualizado)"
_LABELS = re.compile(_LABEL, re.IGNORECASE)
_DAY = re.compile(
    rf"(?:{_LABEL}:? )?"
    r"(?:yesterday|today|gestern|heute|hier|aujourd['’]hui|ayer|hoy|ontem|hoje|ieri|oggi|gisteren|"
    r"vandaag|i ?går|i ?dag|eilen|wczoraj|včera|dün|kemarin|вчера|сегодня|вчора|أمس|אתמול|昨[日天]|"
    r"今[日天]|어제|last (?:week|month))(?:,? ?(?:\w{1,3} )?\d\d?[:.h]\d\d(?: ?\w{1,3})?)?",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d[\d.,:/-]*")
_AMOUNT_OF_MONEY = re.compile(r"[$€£¥₹₽₩₪₺¢%円元]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_NOTICE = re.compile(
    r"(?:^|[.!?] )[\[(*\s]*(?:correct(?:ion|ed)s?|clarification|updated?|editor['’]?s['’]? note|"
    r"erratum|retraction|korrektur\w*|berichtigung|richtigstellung|aktualisierung|"
    r"transparenzhinweis|anmerkung der redaktion|rectificatif|mise à jour|correcci[oó]n|"
    r"fe de err\w+|rectificación|actualización|correção|errata(?: corrige)?|atualização|"
    r"rettifica|correzione|aggiornamento|correctie|rectificatie|rättelse|rettelse|oikaisu|"
    r"korjaus|leiðrétting|sprostowanie|oprava|düzeltme|ralat|koreksi|исправление|поправка|"
    r"уточнение|виправлення|διόρθωση|تصحيح|تصويب|תיקון|सुधार)\b[^:.]{0,30}[:：.–—]"
    r"|^[【\[（(]?(?:更正|订正|訂正|おわび|お詫び|정정|바로잡습니다)"
    r"|(?:earlier|previous|original) version of (?:this|the) (?:article|story|report|post|piece)"
    r"|this (?:article|story|report|post) (?:was|has been) (?:amended|corrected|updated|retracted|"
    r"withdrawn)|(?:früheren|vorherigen|ersten) (?:version|fassung)|version (?:précédente|"
    r"antérieure) de cet|versi[oó]n anterior de est|versão anterior dest|versione precedente d",
    re.IGNORECASE,
)
_ADVERT_LABEL = re.compile(
    r"\W*(?:ad|advert(?:isement|orial)?|sponsored(?: content)?|paid content|anzeige|werbung|"
    r"publicité|publicidade?|pubblicità|advertentie|annon[sc]e?|mainos|re[ck]lama?|iklan|реклама|"
    r"διαφήμιση|إعلان|פרסומת|विज्ञापन|广告|廣告|広告|광고|"
    r"(?:advertisement\W+)?(?:article|story) continues below(?: (?:this )?ad\w*)?)\W*",
    re.IGNORECASE,
)
_MAX_STAMP_SIZE = 100
_MAX_NOTICE_LENGTH = 3000


def without_live_values(text: str) -> str:
    """The text less its "5 minutes ago" and "12 comments"."""
    return _LIVE.sub("", text)


def is_live_value(text: str) -> bool:
    """A short line that is worded as a clock or a counter, and is not a sentence about one."""
    if len(text) > _MAX_STAMP_SIZE:
        return False
    if not (_MAYBE_LIVE.search(text) and _LIVE.search(text)):
        return bool(_DAY.fullmatch(text))
    rest = _NUMBER.sub("", without_live_values(text))
    if ends_sentence(text):  # "Updated 3 days ago.", but not "He left 3 days ago."
        return size(rest) <= 24 and len(words_of(_LABELS.sub("label", rest))) <= 1
    return size(rest) <= (45 if CLOCK.search(text) else 25)


def is_tally(text: str) -> bool:
    """A count that is given to a name, as in the results of an election."""
    name, colon, count = text.partition(": ")
    return bool(colon and _LIVE.match(count)) and not CLOCK.search(text) and not _LIVE.search(name)


def is_stamp(text: str) -> bool:
    """Shaped like a date or a counter in any language: figures, few words, and no price."""
    if len(text) > _MAX_STAMP_SIZE or not _DIGIT.search(text) or _AMOUNT_OF_MONEY.search(text):
        return False
    return size(_NUMBER.sub("", text)) <= (15 if ends_sentence(text) else 60)


def without_figures(text: str) -> str:
    return _NUMBER.sub("#", text)


def is_advert_label(text: str) -> bool:
    return len(text) < 60 and bool(_ADVERT_LABEL.fullmatch(text))


def is_notice(text: str) -> bool:
    """Tells readers that the story was corrected or updated, and says more than when."""
    is_wordy = len(text) <= _MAX_NOTICE_LENGTH and size(_NUMBER.sub("", text)) > 35
    return is_wordy and bool(_NOTICE.search(text))
