"""The HTML report. Python works out every answer; the page's script only picks among them."""
