"""Refuses formulas that parse, but that the grammar in [MS-XLSX] forbids. Excel calls a file with one damaged."""

from buddy.office.errors import DocumentError
from buddy.office.xlsx.formulas.parser import REFERENCE_OPERATORS, Node, parse
from buddy.office.xlsx.formulas.tokenizer import tokens

_LONGEST, _LONGEST_TEXT, _DEEPEST = 8192, 255, 65
_ERRORS = ("#DIV/0!", "#GETTING_DATA", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")

_COUNTS = {
    range(1): "FALSE NA NOW PI RAND TODAY TRUE",
    range(2): "COLUMN ROW SHEET SHEETS",
    range(6): "RANDARRAY",
    range(1, 2): """
        ABS ACOS ACOSH ACOT ACOTH ANCHORARRAY ARABIC AREAS ASC ASIN ASINH ATAN ATANH BAHTTEXT BIN2DEC CHAR CLEAN CODE
        COLUMNS COS COSH COT COTH COUNTBLANK CSC CSCH CUBESETCOUNT DATESTRING DATEVALUE DAY DBCS DEGREES ENCODEURL
        ERF.PRECISE ERFC ERFC.PRECISE ERROR.TYPE EVEN EXP FACT FACTDOUBLE FISHER FISHERINV FORMULATEXT GAMMA GAMMALN
        GAMMALN.PRECISE GAUSS HEX2DEC HOUR IMABS IMAGINARY IMARGUMENT IMCONJUGATE IMCOS IMCOSH IMCOT IMCSC IMCSCH IMEXP
        IMLN IMLOG10 IMLOG2 IMREAL IMSEC IMSECH IMSIN IMSINH IMSQRT IMTAN INFO INT ISBLANK ISERR ISERROR ISEVEN
        ISFORMULA ISLOGICAL ISNA ISNONTEXT ISNUMBER ISODD ISOMITTED ISOWEEKNUM ISREF ISTEXT LEN LENB LN LOG10 LOWER
        MDETERM MINUTE MINVERSE MONTH MUNIT N NORM.S.INV NORMSDIST NORMSINV NOT OCT2DEC ODD PHI PHONETIC PROPER RADIANS
        ROWS SEC SECH SECOND SIGN SIN SINGLE SINH SQRT SQRTPI T TAN TANH TIMEVALUE TRANSPOSE TRIM TYPE UNICHAR UNICODE
        UPPER VALUE YEAR""",
    range(1, 3): """
        ARRAYTOTEXT BIN2HEX BIN2OCT BYCOL BYROW CEILING.PRECISE CELL DEC2BIN DEC2HEX DEC2OCT DELTA DOLLAR ERF
        FLOOR.PRECISE GESTEP HEX2BIN HEX2OCT HYPERLINK INDIRECT IRR ISO.CEILING LEFT LEFTB LOG OCT2BIN OCT2HEX RIGHT
        RIGHTB ROMAN TRUNC VALUETOTEXT WEEKDAY WEEKNUM""",
    range(1, 4): "CEILING.MATH FIXED FLOOR.MATH NUMBERVALUE TOCOL TOROW TRIMRANGE UNIQUE",
    range(1, 5): "GROWTH LINEST LOGEST SEQUENCE SORT TREND",
    range(1, 256): """
        AND AVEDEV AVERAGE AVERAGEA CONCAT CONCATENATE COUNT COUNTA CUBEVALUE DEVSQ GCD GEOMEAN HARMEAN HSTACK IMPRODUCT
        IMSUM KURT LAMBDA LCM MAX MAXA MEDIAN MIN MINA MODE MODE.MULT MODE.SNGL MULTINOMIAL OR PRODUCT SKEW SKEW.P STDEV
        STDEV.P STDEV.S STDEVA STDEVP STDEVPA SUM SUMPRODUCT SUMSQ VAR VAR.P VAR.S VARA VARP VARPA VSTACK XOR""",
    range(2, 3): """
        ATAN2 BESSELI BESSELJ BESSELK BESSELY BITAND BITLSHIFT BITOR BITRSHIFT BITXOR CEILING CHIDIST CHIINV
        CHISQ.DIST.RT CHISQ.INV CHISQ.INV.RT CHISQ.TEST CHITEST COMBIN COMBINA CORREL COUNTIF COVAR COVARIANCE.P
        COVARIANCE.S DAYS DECIMAL DOLLARDE DOLLARFR EDATE EFFECT EOMONTH EXACT F.TEST FILTERXML FLOOR FREQUENCY FTEST
        FVSCHEDULE IFERROR IFNA IMDIV IMPOWER IMSUB INTERCEPT LARGE MMULT MOD MROUND NOMINAL NORM.S.DIST NUMBERSTRING
        PEARSON PERCENTILE PERCENTILE.EXC PERCENTILE.INC PERCENTOF PERMUT PERMUTATIONA POWER QUARTILE QUARTILE.EXC
        QUARTILE.INC QUOTIENT RANDBETWEEN REPT ROUND ROUNDDOWN ROUNDUP RSQ SLOPE SMALL STEYX SUMX2MY2 SUMX2PY2 SUMXMY2
        T.DIST.2T T.DIST.RT T.INV T.INV.2T TEXT TINV TRIMMEAN""",
    range(2, 4): """
        AVERAGEIF BASE COMPLEX CUBEMEMBER DAYS360 DROP FILTER FIND FINDB IF LOOKUP MATCH NETWORKDAYS PERCENTRANK
        PERCENTRANK.EXC PERCENTRANK.INC RANK RANK.AVG RANK.EQ REGEXTEST SEARCH SEARCHB SUMIF TAKE WORKDAY WRAPCOLS
        WRAPROWS XIRR YEARFRAC Z.TEST ZTEST""",
    range(2, 5): "EXPAND FORECAST.ETS.SEASONALITY INDEX NETWORKDAYS.INTL REGEXEXTRACT WORKDAY.INTL XMATCH",
    range(2, 6): "ADDRESS CUBESET",
    range(2, 7): "TEXTAFTER TEXTBEFORE TEXTSPLIT",
    range(2, 256): "CHOOSE CHOOSECOLS CHOOSEROWS GETPIVOTDATA MAP NPV SORTBY SUBTOTAL",
    range(2, 256, 2): "COUNTIFS IFS",
    range(3, 4): """
        BINOM.INV CHISQ.DIST CONFIDENCE CONFIDENCE.NORM CONFIDENCE.T CONVERT CRITBINOM CUBEMEMBERPROPERTY DATE DATEDIF
        DAVERAGE DCOUNT DCOUNTA DGET DMAX DMIN DPRODUCT DSTDEV DSTDEVP DSUM DVAR DVARP EXPON.DIST EXPONDIST F.DIST.RT
        F.INV F.INV.RT FDIST FINV FORECAST FORECAST.LINEAR GAMMA.INV GAMMAINV LOGINV LOGNORM.INV LOGNORMDIST MAKEARRAY
        MID MIDB MIRR NEGBINOMDIST NORM.INV NORMINV PDURATION POISSON POISSON.DIST REDUCE RRI SCAN SLN STANDARDIZE
        T.DIST TBILLEQ TBILLPRICE TBILLYIELD TDIST TIME XNPV""",
    range(3, 5): """
        BINOM.DIST.RANGE COUPDAYBS COUPDAYS COUPDAYSNC COUPNCD COUPNUM COUPPCD CUBEKPIMEMBER CUBERANKEDMEMBER HLOOKUP
        PROB SUBSTITUTE VLOOKUP""",
    range(3, 6): "BETA.INV BETADIST BETAINV FV NPER OFFSET PMT PV REGEXREPLACE",
    range(3, 7): "FORECAST.ETS FORECAST.ETS.STAT RATE XLOOKUP",
    range(3, 8): "FORECAST.ETS.CONFINT",
    range(3, 9): "GROUPBY",
    range(3, 256): "AGGREGATE SWITCH TEXTJOIN",
    range(3, 256, 2): "AVERAGEIFS LET MAXIFS MINIFS SUMIFS",
    range(4, 5): """
        BINOM.DIST BINOMDIST F.DIST GAMMA.DIST GAMMADIST HYPGEOMDIST ISPMT LOGNORM.DIST NEGBINOM.DIST NORM.DIST NORMDIST
        REPLACE REPLACEB SERIESSUM SYD T.TEST TTEST WEIBULL WEIBULL.DIST""",
    range(4, 6): "ACCRINTM DB DDB DISC INTRATE PRICEDISC RECEIVED YIELDDISC",
    range(4, 7): "BETA.DIST IPMT PPMT",
    range(4, 12): "PIVOTBY",
    range(5, 6): "HYPGEOM.DIST",
    range(5, 7): "DURATION MDURATION PRICEMAT YIELDMAT",
    range(5, 8): "VDB",
    range(6, 7): "CUMIPMT CUMPRINC",
    range(6, 8): "AMORDEGRC AMORLINC PRICE YIELD",
    range(6, 9): "ACCRINT",
    range(7, 9): "ODDLPRICE ODDLYIELD",
    range(8, 10): "ODDFPRICE ODDFYIELD",
}
ARGUMENT_COUNTS = {name: counts for counts, names in _COUNTS.items() for name in names.split()}

_PLACES = {
    range(1): """
        ANCHORARRAY AREAS COLUMN COUNTBLANK COUNTIF DAVERAGE DCOUNT DCOUNTA DGET DMAX DMIN DPRODUCT DSTDEV DSTDEVP DSUM
        DVAR DVARP FORMULATEXT ISFORMULA OFFSET PHONETIC ROW""",
    range(1, 2): "CELL RANK RANK.AVG RANK.EQ",
    range(0, 3, 2): "AVERAGEIF SUMIF",
    range(0, 255, 2): "COUNTIFS",
    (0, *range(1, 255, 2)): "AVERAGEIFS MAXIFS MINIFS SUMIFS",
    range(1, 255): "SUBTOTAL",
    range(4, 255): "AGGREGATE",
}
_ONLY_REFERENCES = {name: places for places, names in _PLACES.items() for name in names.split()}
"""By function, the arguments, counted from 0, that must be cells and cannot be calculated values."""
_GIVE_REFERENCES = "ANCHORARRAY CHOOSE DROP IF IFS INDEX INDIRECT LET OFFSET SINGLE SWITCH TAKE TRIMRANGE XLOOKUP"


def check(formula: str) -> None:
    """Raise DocumentError if Excel would not accept the formula, which is given without its equals sign."""
    if len(formula) > _LONGEST:
        raise _refusal(f"A formula can have {_LONGEST} characters at most. Split it over several cells.")
    for node in parse(formula).walk():
        if node.kind == "call":
            _check_call(formula, node)
        elif node.kind == "array":
            _check_array(formula, node)
        elif node.kind == "constant":
            _check_constant(node)
        elif node.kind == "operator" and node.token.text in REFERENCE_OPERATORS and not _is_reference(node):
            advice = "Check for a missing operator or comma, or a stray space."
            raise _refusal(f"In {node.text(formula)}, {node.token.text!r} can join only ranges. {advice}")
    if _nesting(formula) > _DEEPEST:
        raise _refusal(f"Excel nests functions {_DEEPEST - 1} deep at most. Use a lookup table, or several cells.")


def _check_call(formula: str, call: Node) -> None:
    name, count = call.function, len(call.children)
    if (allowed := ARGUMENT_COUNTS.get(name)) and count not in allowed:
        counts = ", ".join(map(str, allowed[:4])) + (" and so on" if len(allowed) > 4 else "")
        raise _refusal(f"{name} has {count} arguments here, but it takes {counts}.")
    for index, argument in enumerate(call.children):
        if index in _ONLY_REFERENCES.get(name, ()) and not _is_reference(argument):
            problem = f"Argument {index + 1} of {name} must be a range, and {argument.text(formula) or 'nothing'}"
            raise _refusal(f"{problem} is not one. For a calculated condition, use SUMPRODUCT or FILTER.")
    for declared in declarations(call):
        if declared.token.kind != "name":
            raise _refusal(f"{name} cannot name a value {declared.text(formula)}. Use a word that is not a cell.")


def declarations(node: Node) -> tuple[Node, ...]:
    """Return the names that a LET or a LAMBDA declares."""
    step = {"LET": 2, "LAMBDA": 1}.get(node.function)
    return node.children[:-1:step] if step else ()


def _check_array(formula: str, array: Node) -> None:
    for item in array.children:
        is_negative = item.token.text == "-" and [child.token.kind for child in item.children] == ["number"]
        if item.kind != "constant" and not is_negative:
            problem = f"An array constant holds only numbers and text, and not {item.text(formula)}."
            raise _refusal(f"{problem} Give a range, or use VSTACK or HSTACK.")


def _check_constant(node: Node) -> None:
    kind, text = node.token.kind, node.token.text
    if kind == "string" and len(text[1:-1].replace('""', '"').encode("utf-16-le", "replace")) > 2 * _LONGEST_TEXT:
        raise _refusal(f"Text in a formula can have {_LONGEST_TEXT} characters at most. Join pieces with &.")
    if kind == "error" and text not in _ERRORS:
        raise _refusal(f"A formula cannot hold {text}. It can hold {', '.join(_ERRORS)}.")
    if kind == "number" and float(text) >= 1e308:
        raise _refusal(f"{text} is too large for Excel. Use at most 9.99E+307.")


def _is_reference(node: Node) -> bool:
    if node.kind == "call":  # a name that we do not know may be a macro or a LAMBDA, and can give anything
        return node.function in _GIVE_REFERENCES.split() or node.function not in ARGUMENT_COUNTS
    if node.kind == "brackets" or (node.kind == "operator" and node.token.text in (*REFERENCE_OPERATORS, "#", "@")):
        return all(map(_is_reference, node.children))
    return node.kind == "reference"


def _nesting(formula: str) -> int:
    """Return how many calls stand inside one another."""
    opened: list[int] = [0]
    deepest, previous = 0, ""
    for token in tokens(formula):
        if token.text == "(":
            opened.append(opened[-1] + (previous == "function"))
            deepest = max(deepest, opened[-1])
        elif token.text == ")":
            opened.pop()
        previous = token.kind
    return deepest


def _refusal(message: str) -> DocumentError:
    return DocumentError(message, "bad_arguments")
