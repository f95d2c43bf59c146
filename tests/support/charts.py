"""A workbook with a chart of a colour that nothing else has, and finding that colour in a picture."""

import io

import xlsxwriter

MAGENTA = (255, 0, 255)


def charted_book():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, chart = book.add_worksheet("Sales"), book.add_chart({"type": "column"})
        sheet.write_column("A1", [1234.5, 900, 1500], book.add_format({"num_format": "#,##0.00"}))
        chart.add_series({"values": "=Sales!$A$1:$A$3", "fill": {"color": "#FF00FF"}})
        sheet.insert_chart("A2", chart)
    return file.getvalue()


def chart_pixels(image):
    colours = image.convert("RGB").getcolors(image.width * image.height)
    return sum(count for count, colour in colours if colour == MAGENTA)
