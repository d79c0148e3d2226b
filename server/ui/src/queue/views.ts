export const views = ["Text", "JSON", "Hex"] as const;
export type View = (typeof views)[number];

export function asText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function likelyView(bytes: Uint8Array): View {
  if (bytes.subarray(0, 1024).includes(0)) return "Hex";
  return /^\s*(\{\s*"|\[\s*[{["])/.test(asText(bytes.subarray(0, 256))) ? "JSON" : "Text";
}

const deepestIndent = 40;

/** Indents JSON without parsing it, so that numbers keep their digits, and JSON lines and a cut document work too. */
export function asJson(bytes: Uint8Array): string {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, deepestIndent))}`;
  return asText(bytes).replace(/"(?:[^"\\\n]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + line();
    }
    if (token === "}" || token === "]") {
      depth = Math.max(depth - 1, 0);
      return line() + token;
    }
    if (depth === 0) return token;
    return token === "," ? `,${line()}` : token === ":" ? ": " : token.trim();
  });
}

export function asHex(bytes: Uint8Array): string {
  const width = 16;
  return Array.from({ length: Math.ceil(bytes.length / width) }, (_, row) => {
    const line = [...bytes.subarray(row * width, (row + 1) * width)];
    const digits = line.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·")).join("");
    return `${(row * width).toString(16).padStart(6, "0")}  ${digits.padEnd(width * 3)} ${letters}`;
  }).join("\n");
}
