import { create } from "zustand";

/** The search dialog. It opens with the last query, unless it is given one. */
export const useSearch = create(() => ({ isOpen: false, query: "" }));

export function openSearch(query = useSearch.getState().query): void {
  useSearch.setState({ isOpen: true, query });
}

export function closeSearch(): void {
  useSearch.setState({ isOpen: false });
}
