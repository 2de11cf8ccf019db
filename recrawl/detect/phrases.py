"""How walls, offers and error pages are worded in widely used languages.

A phrase is never enough: `absence.py` asks for it only on a page that has little else to say.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_PAGE = (
    r"page|article|story|content|file|url|post|resource|seite|artikel|inhalt|beitrag|p[aá]gina|"
    r"art[ií]culo|articolo|conte[uú]do|contenido|contenu|sidan?|siden|sivua?|stron[ay]|str[aá]nk[ay]|"
    r"lapa|lehte|lehekülge|puslapis|stran|síða|ukurasa|страницата|გვერდი|էջը|পৃষ্ঠা|பக்கம்|"
    r"stranica|oldal|sayfa|halaman|trang|страниц[аы]|сторінк[аиу]|σελίδα|الصفحة|صفحه|הדף|העמוד|पेज|पृष्ठ"
)
_ABSENT = (
    r"not (?:be(?:en)? )?found|(?:can|could)n['’]t be found|does(?: not|n['’]t) exist|"
    r"no longer (?:exists|available)|(?:has been|was) (?:removed|deleted)|has expired|"
    r"nicht gefunden|existiert (?:leider )?nicht|nicht mehr verfügbar|introuvable|non trouvée?|"
    r"n['’]existe (?:pas|plus)|no (?:se ha )?encontrad[ao]|no existe|n[aã]o (?:foi )?encontrad[ao]|"
    r"non (?:è stata )?trovat[ao]|non esiste|niet gevonden|bestaat niet|hittades inte|"
    r"kunde inte hittas|ikke f[ou]n[nd]et|finnes ikke|ei löy\w+|nie (?:została )?znalezion\w|"
    r"nie istnieje|nenalezena|nenájdená|nije pronađena|nem található|nu a fost găsită|bulunamadı|"
    r"tidak ditemukan|không tồn tại|не найдена|не существует|не знайден[ао]|δεν? βρέθηκε|"
    r"غير موجودة|(?:پیدا|یافت) نشد|לא נמצא|नहीं मिला|nav atrasta|ei leitud|nerastas|ni najdena|"
    r"fannst ekki|haupatikani|не е намерена|није пронађена|ვერ მოიძებნა|չի գտնվել|পাওয়া যায়নি|"
    r"கிடைக்கவில்லை"
)
NOT_FOUND = _any(
    rf"(?<!\w)(?:{_PAGE})(?: [^\s.]+){{0,6}}? (?:{_ABSENT})",
    rf"^\W*(?:(?:oops|sorry|error|404)\W*)*(?:{_ABSENT}|nothing found)\W*$",
    r"^\W*(?:(?:http|oops|err\w+|fehler|fout|błąd|ошибка|hata)\W*)*(?:404|410)(?:\W*err\w+)?\W*$",
    r"(?:can['’]?t|cannot|could(?: not|n['’]t)) (?:seem to )?find th(?:(?:e|at|is) page|at\W*$)",
    r"nie znaleziono strony|không tìm thấy trang|ไม่พบหน้า|페이지를 찾을 수 없",
    r"(?:ページ|記事)[がは]見つかりません|(?:页面|頁面|网页|網頁|文章)(?:不存在|未找到)|找不到.{0,4}[页頁]",
)
# Class names are English on sites in every language.
NOT_FOUND_MARKUP = _any(
    r"(?<![a-z\d])(?:(?:error|page)[-_]?404|404[-_]?(?:error|page)|not[-_]?found)"
)
SERVER_ERROR = _any(
    r"^\W*(?:\w+\W+)?50[0234]\W*$|^(?:50[0234]\W*)?(?:internal server error|bad gateway|"
    r"service (?:temporarily )?unavailable|gateway time-?out|database error)\W*$"
)
FAILURE = _any(
    r"something went wrong|an (?:unexpected )?error (?:has )?occurred|please try again|"
    r"(?:could not|couldn['’]t|failed to|unable to) (?:be )?load|fehler ist aufgetreten|"
    r"ist ein fehler aufgetreten|erreur (?:est survenue|s['’]est produite)|ha ocurrido un error|"
    r"ocorreu um erro|si è verificato un errore|произошла ошибка|エラーが発生|加载失败"
)
GATE_MARKUP = _any(
    r"consent|gdpr|cookie[-_]?wall|privacy[-_]?(?:gate|wall)|(?<![a-z])age[-_]?(?:gate|verif)"
)
CHALLENGE = _any(
    r"(?:enable|turn on|requires?) javascript|javascript (?:is (?:disabled|required)|aktivieren)",
    r"activ(?:ez|er|a|e) (?:le |el )?javascript|checking (?:your browser|if the site)",
    r"(?:verify(?:ing)?|confirm|prove) (?:that )?you(?: are|['’]re) (?:(?:a )?human|not a \w*bot)",
    r"are you a (?:ro)?bot|unusual traffic from",
    r"^access (?:to this page has been )?denied\W*$|you have been blocked",
    r"^pardon our interruption\W*|^attention required\W*$|^just a moment\W*$",
    r"disable (?:your|any) ad ?blocker|complete the (?:captcha|security check)|kein roboter",
    r"pas un robot|no eres un robot|вы не робот|人机验证|ロボットではありません",
)
CHALLENGE_MARKUP = _any(
    r"/cdn-cgi/challenge-platform/h/\w/orchestrate|_cf_chl_opt|captcha-delivery\.com|px-captcha",
    r"_Incapsula_Resource\?\w+=\d+&",
)
# A wall speaks of several of these at once; an article about biscuits or privacy, of one.
CONSENT_TOPICS = (
    _any(
        r"cookie|kakor|eväste|ciastecz|çerez|süti|kolačić|slapuk|куки|クッキー|쿠키|คุกกี้",
        r"ملفات تعريف الارتباط|עוגיות|कुकी|tracking",
    ),
    _any(
        r"priva[ct]|datenschutz|vie privée|confidentialit|prywatno|soukrom|integritet|personvern",
        r"yksityisyy|gizlilik|конфиденциальн|конфіденційн|απόρρητ|プライバシー|隐私|隱私|개인정보",
        r"الخصوصية|פרטיות|गोपनीयता",
    ),
    _any(r"partner|partenaire|socios|parceiro|kumppan|ortak|партн|パートナー|合作伙伴|파트너|شركا"),
    _any(
        r"consent|einwillig|zustimm|toestemming|samty[ck]|zgod|souhlas|соглас|згод|同意|동의|موافق"
    ),
)
ACCEPT = _any(
    r"accep?t|acept|aceit|accett|akzept|akcept|agree|allow|consent|zustimm|einverstanden|akkoord",
    r"godk[äe]n|godta|hyväksy|zgadzam|souhlas|přijm|elfogad|kabul|setuju|terima|đồng ý|принять",
    r"соглас|прийняти|αποδοχ|同意|接受|동의|ยอมรับ|موافق|قبول|אישור|מסכים|स्वीकार|^ok\W*$",
)
OFFER = _any(
    r"subscri|sign (?:in|up) to|log ?in to|register to|(?:continue|keep) reading|members? only",
    r"free (?:articles?|stories)|unlock th|(?:paying|premium) (?:member|reader|supporter)",
    r"\babo(?:\b|nn|ne)|weiterlesen|suscr[ií]|abbona|assin(?:e|ante|atura)|prenumer|tilaa|předplat",
    r"előfizet|berlangganan|подпис[кч]|передплат|συνδρομ|購読|有料|会員|订阅|訂閱|付费|구독|اشترك|מנוי|सदस्यता",
)
OFFER_MARKUP = _any(r"""(?:class|id)=["']?[^"'<>]{0,200}(?:pay-?wall|reg-?wall)""")
PRICE = _any(r"[$€£¥₹₽₩₪₺] ?\d|\d ?(?:[$€£¥₹₽₩₪₺円元]|kr\b|zł|Kč|CHF)")
