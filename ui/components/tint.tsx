import { Text, type TextProps } from "ink";

/** Ink's Text, one line long, with colour only where it is wanted: Ink itself overlooks NO_COLOR. */
export function Tint({ color, dimColor, bold, ...rest }: TextProps) {
  const style = process.env.NO_COLOR ? {} : { color, dimColor, bold };
  return <Text wrap="truncate-end" {...style} {...rest} />;
}
