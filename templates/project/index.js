// Does what Pulumi.<stack>.yaml says.
export { berth } from "pulumi-berth/program";
