export type Side = { name?: string; role?: string; model?: string; readOnly?: boolean };

export type Preset = { description?: string; turns?: number; first?: Side; second?: Side };

/** What is under plugins.waggle in settings.json. */
export type WaggleSettings = { partner?: string; presets?: Record<string, Preset> };

export const waggleKey = ["plugins", "waggle"];

export const turns = { least: 2, usual: 6, most: 50 };
