"""A paper's table: a row for each method, PSNR and SSIM for each dataset, and the best of each column marked."""

from dataclasses import dataclass

from lfsr_cli.visuals.tables import COLUMNS, Rows, csv_of, csv_text, latex_text, markdown_of, markdown_text

METRICS = {"psnr": "PSNR", "ssim": "SSIM"}
WIDE = 3  # datasets, from which the table spans both columns of a page


@dataclass(frozen=True)
class PaperTable:
    means: Rows  # one for each dataset and model, with PSNR, SSIM and the number of scenes
    caption: str
    ssim_range: int

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(row["dataset"] for row in self.means))

    def rows(self) -> dict[str, list[tuple[str, bool]]]:
        """Each method's figures as printed, and whether they are the best. Those that print alike tie."""
        printed = {
            (row["model"], row["dataset"], key): f"{row[key]:.{COLUMNS[key][1]}f}"
            for row in self.means
            for key in METRICS
        }
        rows: dict[str, list[tuple[str, bool]]] = {row["model"]: [] for row in self.means}
        for dataset in self.datasets:
            for key in METRICS:
                column = {method: printed[method, dataset, key] for method in rows}
                for method, text in column.items():
                    rows[method].append((text, len(rows) > 1 and text == max(column.values(), key=float)))
        return rows

    def to_csv(self) -> str:
        """A spreadsheet gets plain numbers, so a last column says where each method is the best."""
        names = self._headings(METRICS | {"ssim": f"SSIM (data range {self.ssim_range})"})
        lines = [["method", *map(csv_text, names), "best in"]]
        for method, cells in self.rows().items():
            won = ", ".join(name for name, (_, best) in zip(self._headings(METRICS), cells, strict=True) if best)
            lines.append([csv_text(method), *(text for text, _ in cells), csv_text(won)])
        return csv_of(lines)

    def to_markdown(self) -> str:
        lines = [["Method", *map(markdown_text, self._headings(METRICS))]]
        for method, cells in self.rows().items():
            lines.append([markdown_text(method), *(f"**{text}**" if best else text for text, best in cells)])
        return f"{markdown_of(lines, text_columns=1)}\n{markdown_text(self.caption)}\n"

    def to_latex(self) -> str:
        """A whole float, which needs no package."""
        datasets = self.datasets
        kind = "table*" if len(datasets) >= WIDE else "table"
        head = [
            ["", *(rf"\multicolumn{{{len(METRICS)}}}{{c}}{{{latex_text(name)}}}" for name in datasets)],
            ["Method", *[*METRICS.values()] * len(datasets)],
        ]
        body = [
            [latex_text(method), *(rf"\textbf{{{text}}}" if best else text for text, best in cells)]
            for method, cells in self.rows().items()
        ]
        return "\n".join(
            [
                rf"\begin{{{kind}}}",
                r"\centering",
                rf"\caption{{{latex_text(self.caption)}}}",
                r"\label{tab:results}",
                rf"\begin{{tabular}}{{l{'c' * len(METRICS) * len(datasets)}}}",
                *(line for part in (head, body) for line in (r"\hline", *(" & ".join(row) + r" \\" for row in part))),
                r"\hline",
                r"\end{tabular}",
                rf"\end{{{kind}}}",
                "",
            ]
        )

    def _headings(self, metrics: dict[str, str]) -> list[str]:
        return [f"{dataset} {metric}" for dataset in self.datasets for metric in metrics.values()]
