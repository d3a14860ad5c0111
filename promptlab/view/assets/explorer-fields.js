// The fields in which an output differs from the expected JSON object, by the rules of read/objects.py.

const DEEPEST_FIELD = 4;
const JSON_SCALAR = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const isObject = (value) => value?.constructor === Object;

/** An object or null. Each key and string starts with "s" and each number is "n" and its text, so that no digit is lost. */
function taggedObject(text) {
  try {
    JSON.parse(text);
    const value = JSON.parse(text.normalize().replace(JSON_SCALAR, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`)));
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

/** One spelling for all of a number's: 1, 1.0 and 10e-1. */
function exactNumber(text) {
  const [, sign, whole, fraction = "", power = 0] = text.match(/^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i);
  const digits = (whole + fraction).replace(/^0+/, ""), kept = digits.replace(/0+$/, "");
  return kept ? `${sign}${kept}e${Number(power) - fraction.length + digits.length - kept.length}` : "0";
}

/** A tagged value as JSON, with its keys in order and each number as `spell` writes it. */
function written(value, spell = String) {
  if (typeof value === "string") return value[0] === "n" ? spell(value.slice(1)) : JSON.stringify(value.slice(1));
  if (Array.isArray(value)) return `[${value.map((item) => written(item, spell)).join(", ")}]`;
  if (!isObject(value)) return String(value);
  return `{${Object.keys(value).sort().map((key) => `${written(key)}: ${written(value[key], spell)}`).join(", ")}}`;
}

/** [name, fault, given, wanted] for each field that is not right. */
function fieldFaults(expected, output, within = []) {
  return Object.keys({ ...expected, ...output }).flatMap((key) => {
    const [path, wanted, given] = [[...within, key.slice(1)], expected[key], output[key]];
    if (isObject(wanted) && isObject(given) && Object.keys(wanted)[0] && path.length < DEEPEST_FIELD) return fieldFaults(wanted, given, path);
    const fault = given === undefined ? "missing" : wanted === undefined ? "extra" : "wrong";
    return written(given, exactNumber) === written(wanted, exactNumber) ? [] : [[path.join("."), fault, given, wanted]];
  });
}

/** The lines under an output that mark its faulty fields. An expected object that it is nothing like may be a rubric. */
function fieldMarks({ output, checks }, expectedText) {
  const expected = expectedText && taggedObject(expectedText);
  if (!expected || !output || /\n\[cut at [\d,]+ characters\]$/.test(output)) return null;
  const given = taggedObject(output.trim().replace(/^```[\w-]*(.*)```$/s, "$1"));
  if (!checks && !Object.keys(given ?? {}).some((key) => key in expected)) return null;
  const line = (label, ...parts) => el("div.x-fact.x-field", null, el("small", null, label), el("div.x-text", null, parts));
  if (!given) return line("Unparseable", "The output is not a JSON object.");
  const value = (tagged) => el("bdi.x-type", null, written(tagged));
  return fieldFaults(expected, given).map(([name, fault, got, wanted]) =>
    line(capital(fault), el("bdi.bad", null, name), got !== undefined && [" is ", value(got)], wanted !== undefined && [", expected ", value(wanted)]),
  );
}
