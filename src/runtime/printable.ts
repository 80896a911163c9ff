// eslint-disable-next-line no-control-regex -- they are what is being made harmless
const CONTROLS = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const CONTROLS_IN_JSON = /[\x7f-\x9f]/g;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Puts text from a log on one line, and escapes the characters that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (character) =>
    character === '\n' ? '\\n' : character === '\r' ? '\\r' : escaped(character),
  );
}

/** JSON escapes the lower control characters, but not the upper ones, which terminals also obey. */
export function printableJson(json: string): string {
  return json.search(CONTROLS_IN_JSON) === -1 ? json : json.replace(CONTROLS_IN_JSON, escaped);
}
