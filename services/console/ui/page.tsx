import { type ReactNode, useEffect } from "react";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Artel`;
  }, [title]);
}

interface PageProps {
  readonly title: string;
  readonly about: string;
  readonly isNarrow?: boolean;
  readonly children: ReactNode;
}

export function Page({ title, about, isNarrow, children }: PageProps): ReactNode {
  useTitle(title);
  return (
    <div className={isNarrow ? "page narrow" : "page"}>
      <header>
        <h1>{title}</h1>
        <p className="muted">{about}</p>
      </header>
      {children}
    </div>
  );
}
