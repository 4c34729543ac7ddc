const PATHS = {
  first: "M4 3.5v9M12 3.5 7 8l5 4.5",
  last: "M12 3.5v9M4 3.5 9 8l-5 4.5",
  previousPass: "M8 3.5 3.5 8 8 12.5M13 3.5 8.5 8l4.5 4.5",
  nextPass: "M8 3.5 12.5 8 8 12.5M3 3.5 7.5 8 3 12.5",
  previous: "M10.5 3.5 5.5 8l5 4.5",
  next: "M5.5 3.5l5 4.5-5 4.5",
  up: "M3.5 10.5 8 5.5l4.5 5",
  down: "M3.5 5.5 8 10.5l4.5-5",
  play: "M5 3v10l8-5z",
  resume: "M2 3.5v9L8.5 8zM14.5 8a1.7 1.7 0 1 1-3.4 0 1.7 1.7 0 0 1 3.4 0z",
  reverse: "M14 3.5v9L7.5 8zM1.5 8a1.7 1.7 0 1 0 3.4 0 1.7 1.7 0 0 0-3.4 0z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3 14 14",
  download: "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  upload: "M8 10.5v-8M4.5 6 8 2.5 11.5 6M3 13.5h10",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.01M8 6.7h.01M11.5 6.7h.01M5 9.5h6",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  expand: "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
  close: "M4 4l8 8M12 4l-8 8",
  edit: "M3 13l.7-3 7.3-7.3L13.3 5 6 12.3z",
  trash: "M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9",
  warning: "M8 2.5 14 13H2zM8 6.7v2.6M8 11.2h.01",
  focus: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10M8 8h.01",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  /** The key that does the same, for the tooltip. */
  hint?: string;
  disabled?: boolean;
  "aria-pressed"?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, hint, ...button }: IconButtonProps) {
  const title = hint ? `${label} (${hint})` : label;
  return (
    <button type="button" className="quiet square" aria-label={label} title={title} {...button}>
      <Icon name={icon} />
    </button>
  );
}
