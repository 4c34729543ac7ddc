/** A list of passes as the editor holds it, and as the server spells it: `a+b{key=value}`. */

export interface PassChoice {
  /** Tells two uses of one pass apart while they are reordered. */
  readonly key: number;
  readonly name: string;
  readonly options: Readonly<Record<string, string>>;
  /** Whether it visits each node together with the pass before it. */
  readonly isJoined: boolean;
}

let lastKey = 0;

export function passChoice(spec: string, isJoined = false): PassChoice {
  const [name, settings = ""] = spec.split(/[{}]/);
  const options = settings
    .split(",")
    .filter((setting) => setting.trim())
    .map((setting) => {
      const [key, value = "true"] = setting.split("=").map((part) => part.trim());
      return [key.replaceAll("_", "-"), value];
    });
  return { key: ++lastKey, name: name.trim(), options: Object.fromEntries(options), isJoined };
}

/** Split at the commas and line ends outside braces. The library follows the same grammar.json. */
export function splitSpecs(text: string): string[] {
  const specs = text.replace(/[，、\n]/g, ",").split(/,(?![^{}]*\})/);
  return specs.map((spec) => spec.trim()).filter(Boolean);
}

export function parseSpecs(specs: readonly string[]): PassChoice[] {
  return specs.flatMap((spec) =>
    spec.split(/\+(?![^{}]*\})/).map((part, index) => passChoice(part, index > 0)),
  );
}

export function writeSpecs(choices: readonly PassChoice[]): string[] {
  const specs: string[] = [];
  for (const { name, options, isJoined } of choices) {
    const settings = Object.entries(options)
      .filter(([, value]) => value !== "")
      .map(([key, value]) => `${key}=${value}`);
    const spec = settings.length > 0 ? `${name}{${settings.join(",")}}` : name;
    specs.push(isJoined && specs.length > 0 ? `${specs.pop()}+${spec}` : spec);
  }
  return specs;
}
