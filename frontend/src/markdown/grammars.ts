import type { LanguageInput } from "shiki/core";

// A chosen few: all of them would add many megabytes to every binary.
const grammars: Record<string, LanguageInput> = {
  c: () => import("shiki/langs/c.mjs"),
  csharp: () => import("shiki/langs/csharp.mjs"),
  css: () => import("shiki/langs/css.mjs"),
  diff: () => import("shiki/langs/diff.mjs"),
  docker: () => import("shiki/langs/docker.mjs"),
  go: () => import("shiki/langs/go.mjs"),
  html: () => import("shiki/langs/html.mjs"),
  ini: () => import("shiki/langs/ini.mjs"),
  java: () => import("shiki/langs/java.mjs"),
  json: () => import("shiki/langs/json.mjs"),
  kotlin: () => import("shiki/langs/kotlin.mjs"),
  lua: () => import("shiki/langs/lua.mjs"),
  make: () => import("shiki/langs/make.mjs"),
  markdown: () => import("shiki/langs/markdown.mjs"),
  php: () => import("shiki/langs/php.mjs"),
  proto: () => import("shiki/langs/proto.mjs"),
  python: () => import("shiki/langs/python.mjs"),
  rust: () => import("shiki/langs/rust.mjs"),
  shellscript: () => import("shiki/langs/shellscript.mjs"),
  sql: () => import("shiki/langs/sql.mjs"),
  swift: () => import("shiki/langs/swift.mjs"),
  toml: () => import("shiki/langs/toml.mjs"),
  tsx: () => import("shiki/langs/tsx.mjs"),
  xml: () => import("shiki/langs/xml.mjs"),
  yaml: () => import("shiki/langs/yaml.mjs"),
  zig: () => import("shiki/langs/zig.mjs"),
};

// Some names get a close relative's grammar.
const aliases: Record<string, string[]> = {
  c: ["h", "cpp", "c++"],
  csharp: ["cs", "c#"],
  diff: ["patch"],
  docker: ["dockerfile"],
  go: ["golang"],
  json: ["jsonc", "jsonl"],
  kotlin: ["kt"],
  make: ["makefile"],
  markdown: ["md"],
  proto: ["protobuf"],
  python: ["py"],
  rust: ["rs"],
  shellscript: ["sh", "bash", "zsh", "shell", "console"],
  tsx: ["ts", "typescript", "js", "jsx", "mjs", "javascript"],
  xml: ["svg"],
  yaml: ["yml"],
};

/** The grammar for the language that a code fence names, if there is one. */
export function grammarOf(language: string) {
  const wanted = language.toLowerCase();
  const found = Object.entries(grammars).find(([name]) => name === wanted || aliases[name]?.includes(wanted));
  return found && { name: found[0], load: found[1] };
}
