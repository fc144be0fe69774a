import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster

ARTICLE = (
    "The council of Harwick voted on Monday to close the old bridge over the Tamber for repairs. Engineers from "
    "Northgate University found cracks in two of its piers, and Mayor Ida Brandt said the work would take a year."
)


@pytest.mark.parametrize(
    "page",
    [
        "Please enable cookies",
        "Attention Required!\n\nPlease enable cookies.\n\nSorry, you have been blocked. You cannot access this site.",
        "Please enable cookies in your browser to continue. " * 60,
        "JavaScript is disabled. Turn it on and reload the page.",
        "404 Not Found\n\nThe page you asked for does not exist.",
        "We use cookies to improve your experience. By using our site you agree to our privacy policy.",
    ],
    ids=range(6),
)
def test_parse_cluster_excludes_boilerplate(page):
    cluster = parse_cluster([ARTICLE, page])
    assert (cluster.documents, cluster.boilerplate_numbers) == (parse_cluster(ARTICLE).documents, (2,))
    with pytest.raises(InputError, match="only web notices"):
        parse_cluster(page)


@pytest.mark.parametrize(
    "text",
    [
        "Please enable cookies.\n\n" + ARTICLE,
        "The regulator said sites must not force visitors to accept cookies.",
        "I had to enable cookies before the site would take my order.",
        "Browsers will no longer allow third-party cookies from March.",
        "The booking page has been down since noon today. Guests see a warning that cookies are disabled.",
        "The new browser will block tracking cookies by default. Cookies are required for most online adverts.",
    ],
)
def test_parse_cluster_keeps_article_that_mentions_boilerplate(text):
    assert text.splitlines()[-1] in str(parse_cluster([text, "Another story."]))
