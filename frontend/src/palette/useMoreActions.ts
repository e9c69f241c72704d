import { Brain, MessageSquare, Palette } from "lucide-react";
import { useAnswer } from "../host/useAnswer";
import { useModelChoice } from "../models/choice";
import { useModeChoice } from "../modes/choice";
import { modes } from "../modes/ModePicker";
import { folderName } from "../projects/project";
import { openSession, useSessions } from "../sessions/store";
import { titleOf } from "../sessions/summary";
import { themes } from "../settings/appearance";
import { showSettingsPage } from "../settings/offer";
import { remember } from "../storage/remembered";
import { useThinkingChoice } from "../thinking/choice";
import { levelNames } from "../thinking/ThinkingPicker";
import type { Action } from "./action";

/** What the palette finds but doesn't list: each choice of a picker, each page of Settings, and the sessions. */
export function useMoreActions(): Action[] {
  const [mode, thinking] = [useModeChoice(), useThinkingChoice()];
  const levels = useModelChoice().model?.levels ?? [];
  const sessions = useSessions((state) => state.list) ?? [];
  const pages = useAnswer("pages", () => import("../settings/SettingsDialog")).answer?.pages ?? [];
  return [
    ...(mode.fixed ? [] : modes).map(({ text, icon, ...one }) => ({
      title: `Mode: ${text}`,
      icon,
      run: () => mode.choose(one.mode),
    })),
    ...(thinking.fixed ? [] : levels).map((level) => ({
      title: `Thinking: ${levelNames[level]}`,
      icon: Brain,
      run: () => thinking.choose(level),
    })),
    ...themes.map(([theme, name]) => ({
      title: `Theme: ${name}`,
      icon: Palette,
      run: () => remember("theme", theme),
    })),
    ...pages.map(({ title, icon }) => ({
      title: `Settings: ${title}`,
      icon,
      run: () => showSettingsPage(title),
    })),
    ...sessions.map((session) => ({
      title: titleOf(session),
      icon: MessageSquare,
      source: folderName(session.project),
      run: () => openSession(session.id),
    })),
  ];
}
