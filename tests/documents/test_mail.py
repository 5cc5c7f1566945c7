import mailbox
import struct
import subprocess
from email.message import EmailMessage

import compressed_rtf
import pytest

from tests.documents import makers, samples
from tests.programs import need

FEE = "The fee for the café is €12,500, which the council asks for in advance of every season."


def message(subject, body=FEE, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "office@example.org", subject
    mail.set_content(body, **options)
    return mail


def cited(document, words):
    return document.section_at(document.text.index(words)).location


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252"])
def test_a_message_is_read_in_any_encoding(read, encoding, charset):
    document = read("a.eml", bytes(message("Café", cte=encoding, charset=charset)))
    assert document.text == f"From: office@example.org\nSubject: Café\n\n{FEE}\n\n"


def test_a_mailbox_is_cited_by_message_and_attachment(root, read):
    first, second = message("Fee"), message("Offer", "Plain.\nFrom now on, see the attached.")
    first.add_alternative("<p>The fee is <s>90</s> 120.", subtype="html")
    offer = samples.write_pdf(root / "offer.pdf", ["Cover.", "The kiln costs 4,800."]).read_bytes()
    second.add_attachment(offer, "application", "pdf", filename="offer\n.pdf".replace("\n", ""))
    second.add_attachment(message("Older", "The gate code is 7719."))
    second.add_attachment(makers.picture("Logo", (90, 30)), "image", "png", filename="sig.png")
    second.add_attachment(b"\0\1\2\3" * 99, "application", "octet-stream", filename="a.pages")
    box = mailbox.mbox(root / "Inbox")
    box.add(first), box.add(second), box.close()
    document = read("Inbox")
    assert cited(document, "~~90~~ 120") == "message 1: Fee" and "café" not in document.text
    assert cited(document, "\nFrom now on") == "message 2: Offer"
    assert cited(document, "4,800") == "message 2: Offer, attachment offer.pdf, page 2"
    assert cited(document, "7719") == "message 2: Offer, attachment message.eml, message 1: Older"
    assert [gap.split(";")[0] for gap in document.gaps] == [
        "attachment a.pages: an unsupported format"
    ]


def test_an_empty_rich_form_does_not_hide_the_plain_one(read):
    mail = message("Fee")
    mail.add_alternative("<p> </p>", subtype="html")
    assert FEE in read("a.eml", bytes(mail)).text


def test_an_attachments_name_stays_on_its_line(read):
    mail = message("Fee")
    mail.add_attachment(b"PK\3\4\0", "application", "zip", filename="NAME.zip")
    (gap,) = read("a.eml", bytes(mail).replace(b"NAME", b"=?utf-8?q?a=0Averdict:=1B?=")).gaps
    assert "verdict" in gap and gap.isprintable()


def test_attachments_nest_only_so_deep(read):
    mail = message("Core")
    for _ in range(10):
        mail, inner = message("Wrap", "See inside."), mail
        mail.add_attachment(inner)
    document = read("a.eml", bytes(mail))
    assert "inside more than 8 other files" in document.gaps[0]


def test_a_saved_web_page_is_read_without_its_style_sheets(read):
    page = message("Saved", f"<h1>Fees</h1><p>{FEE}", subtype="html", cte="quoted-printable")
    page.add_related("p { color: red }", subtype="css")
    assert read("a.mhtml", bytes(page)).text.endswith(f"Fees\n\n{FEE}\n\n")


@pytest.mark.slow
def test_an_outlook_message_is_read_with_what_it_holds(root, read):
    def wide(number, text):
        return {f"__substg1.0_{number}001F": text.encode("utf-16-le")}

    def inside(folder, streams):
        return {f"{folder}/{name}": data for name, data in streams.items()}

    rich = {"__substg1.0_10090102": compressed_rtf.compress(rb"{\rtf1 The code is 7719.\par}")}
    file = wide("3707", "fees.csv") | {"__substg1.0_37010102": b"Item,Fee\nKiln,4800\n"}
    streams = wide("0037", "Fee") | wide("0C1A", "The office") | wide("1000", FEE)
    streams["__properties_version1.0"] = bytes(32) + struct.pack("<IIQ", 0x390040, 0, 133 * 10**15)
    streams |= inside("__attach_version1.0_#00000000", file)
    streams |= inside(
        "__attach_version1.0_#00000001/__substg1.0_3701000D", wide("0037", "Gate") | rich
    )
    folder = samples.write_tree(root / "streams", streams)
    command = [need("gsf"), "createole", root / "a.msg", *folder.iterdir()]
    subprocess.run(command, check=True, capture_output=True)
    document = read("a.msg")
    assert (
        document.text.startswith("From: The office\nDate: Sat, 18 Jun 2022")
        and FEE in document.text
    )
    assert cited(document, "Kiln") == "message 1: Fee, attachment fees.csv"
    assert cited(document, "7719") == "message 2: Gate"


@pytest.mark.slow
def test_a_guess_at_an_outlook_messages_encoding_is_reported(root, read):
    streams = {"__substg1.0_1000001E": "Le café est fermé.".encode("mac_roman")}
    folder = samples.write_tree(root / "streams", streams)
    command = [need("gsf"), "createole", root / "a.msg", *folder.iterdir()]
    subprocess.run(command, check=True, capture_output=True)
    assert "a guess" in read("a.msg").gaps[0]
