"""Wording that is not English. It is flagged for review, and never interpreted."""

import re
from itertools import product

#: "Licence", "copyright", "commercial use" and their like, which matter wherever they stand.
LEGAL_WORDS = (
    *("许可", "許可證", "版权", "版權", "商用", "商业", "商業", "转载", "授权", "授權", "抄袭"),
    *("开源协议", "仅供", "僅供", "保密", "机密"),
    *map(
        "".join, product(("禁止", "严禁", "不得", "请勿"), ("传播", "分发", "外传", "分享", "用于"))
    ),
    *("ライセンス", "著作権", "無断", "転載", "再配布", "社外秘"),
    *("라이선스", "라이센스", "저작권", "상업적", "무단", "재배포"),
    *("лиценз", "коммерческ", "права защищены", "авторски"),
    *("lizenz", "kommerziell", "urheberrecht", "rechte vorbehalten", "weitergabe"),
    *("licencia", "licença", "licenza", "comercial", "derechos", "direitos", "droits", "diritti"),
)

_OTHER_ALPHABET = r"[\u0370-\u1dff\u3040-\u30ff\uac00-\ud7af]{3}"
# Many kernels are commented in Chinese. Terms can hardly be put without one of these characters.
_CHINESE_LIMIT = r"[不禁勿仅僅只须須需请請未限权權费費]"
_COMMON_WORDS = (
    "nicht nur kein keine verboten für und darf"
    " pas interdit interdite uniquement seulement réservé à les ce cette"
    " prohibido prohibida sólo uso que para los este não proibido apenas somente"
    " vietato vietata questo niet alleen verboden inte endast ikke nie tylko"
    " không cấm chỉ dilarang tidak hanya yasak sadece"
)
# Lower case and between spaces, or opening the sentence: `PAS` and `x.ce` are identifiers.
_WORDS = "|".join(_COMMON_WORDS.split())
_FOREIGN = re.compile(
    rf"{_OTHER_ALPHABET}|{_CHINESE_LIMIT}| (?:{_WORDS})(?:[ .,!]|\Z)|\A(?!CE )(?i:{_WORDS}) "
)
_NAMES_A_PERSON = re.compile(r"\W*(?:authors?|by|team|written by|作者)\b", re.IGNORECASE)


def may_be_foreign_terms(sentence: str) -> bool:
    return bool(_FOREIGN.search(sentence)) and not _NAMES_A_PERSON.match(sentence)
