import { Contrast, Moon, Sun } from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";

const THEME_KEY = "artel.theme";
const NEXT = { system: "light", light: "dark", dark: "system" } as const;
const ICONS = { system: Contrast, light: Sun, dark: Moon } as const;
type Theme = keyof typeof NEXT;

function storedTheme(): Theme {
  const stored = localStorage.getItem(THEME_KEY);
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  const Icon = ICONS[theme];
  const label = `Theme: ${theme}`;
  return (
    <button
      type="button"
      className="button icon"
      aria-label={label}
      title={label}
      onClick={() => setTheme(NEXT[theme])}
    >
      <Icon />
    </button>
  );
}
