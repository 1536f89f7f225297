"""Invented (model-written) front matter of several kinds, for benchmarks/tagging_kinds.py.

The search for a text's telling passages was tuned on `TUNING`, and never on `TESTING`.
"""

TUNING = {
    "thesis": """Von der Fakultät der Universität zur Erlangung des akademischen Grades eines Doktors
genehmigte Dissertation
vorgelegt von der Verfasserin, geboren am 14. März in Hannover
Erster Gutachter: Prof. Dr. N. N.
Zweite Gutachterin: Prof. Dr. N. N.
Tag der mündlichen Prüfung: 12. Juli 2019
Bibliografische Information der Deutschen Nationalbibliothek
Die Deutsche Nationalbibliothek verzeichnet diese Publikation in der Deutschen Nationalbibliografie; \
detaillierte bibliografische Daten sind im Internet abrufbar. Dieses Werk ist urheberrechtlich geschützt. \
Alle Rechte, auch die der Übersetzung, des Nachdrucks und der Vervielfältigung des Buches oder von Teilen \
daraus, bleiben vorbehalten. Kein Teil des Werkes darf ohne schriftliche Genehmigung des Verlages in \
irgendeiner Form reproduziert oder unter Verwendung elektronischer Systeme verarbeitet, vervielfältigt oder \
verbreitet werden. Diese Dissertation ist auf den Internetseiten der Hochschulbibliothek online verfügbar.
Eidesstattliche Erklärung
Hiermit versichere ich, dass ich die vorliegende Arbeit selbstständig und ohne fremde Hilfe verfasst und \
keine anderen als die angegebenen Quellen und Hilfsmittel benutzt habe. Alle Stellen, die wörtlich oder \
sinngemäß aus Veröffentlichungen entnommen sind, habe ich als solche kenntlich gemacht. Die Arbeit hat in \
gleicher oder ähnlicher Form noch keiner Prüfungsbehörde vorgelegen.""",
    "English thesis": """A thesis submitted to the Graduate School of the University in partial fulfilment \
of the requirements for the degree of Doctor of Philosophy. Approved by the examining committee and the dean \
of the faculty on 3 May 2018. Copyright by the author. All rights reserved. No part of this publication may \
be reproduced, stored in a retrieval system, or transmitted in any form or by any means, electronic, \
mechanical, photocopying, recording or otherwise, without the prior written permission of the author. A \
catalogue record is available from the national library, and detailed bibliographic data are available on \
the Internet. This copy has been supplied on condition that anyone who consults it is understood to \
recognise that its copyright rests with its author, and that no quotation from it and no information derived \
from it may be published without proper acknowledgement. I hereby declare that this thesis is my own work, \
that it has not been submitted for any other degree or professional qualification, and that all sources have \
been acknowledged. The university accepts no liability for the accuracy of the contents or for any loss \
arising from their use.""",
    "imprint": """First published 2016
Second printing 2017
Printed and bound in Great Britain on acid-free paper
ISBN 978-0-00-000000-2 (hardback)
Typeset in Times by the publisher
The use of general descriptive names, registered names and trademarks in this publication does not imply, \
even in the absence of a specific statement, that such names are exempt from the relevant protective laws \
and regulations. Neither the publisher nor the editors give a warranty with respect to the material \
herein.""",
    "repository cover": """Institutional Repository
This is the accepted version of the following item. It may differ from the final published version.
Persistent link: https://repository.example/handle/1234/56789
Downloaded on 9 February 2021 at 14:32
Terms of use
Items in this repository may be saved and copied for personal and scholarly purposes. You may not copy them \
for public or commercial purposes, exhibit them, or otherwise distribute them. If an item has been made \
available under an open licence, you may exercise the further rights that the licence specifies.
Take-down policy
If you believe that this document breaches your rights, please contact us with details, and we will remove \
access to the work immediately and investigate your claim.
How to cite
Please refer to the published version, and check the record for volume, issue and page numbers. Your story \
matters: tell us how access to this item has helped you.""",
    "web page": """Skip to main content
Home | About us | News | Events | Contact | Sign in | Register
We use cookies to give you the best experience on our website. Some are essential, and others help us to \
understand how visitors use these pages. By clicking Accept you agree to their use. You can change your \
settings at any time.
Accept all
Manage preferences
Your browser is out of date, and some parts of this page may not be shown correctly. Please enable JavaScript.
Subscribe to our newsletter and be the first to hear about offers
You are here: Home > Catalogue > Details
Share this page
Print
Add to basket
Free delivery on orders over 30 pounds. Usually dispatched within three working days.""",
    "acknowledgements": """Acknowledgements
Many people have helped me over the years that it took to write these pages, and it is a pleasure to thank \
them here. My deepest gratitude goes to my mentor, whose patience, encouragement and good humour never \
failed. I am indebted to my colleagues for countless conversations over coffee, and to the secretaries and \
librarians who answered every question. Two anonymous readers made generous comments on an earlier draft, \
and saved me from many errors; those that remain are mine alone. A grant from the foundation allowed me to \
spend a year abroad, where my hosts made me feel at home. My friends put up with my absences and reminded me \
that there is a world outside. Above all I thank my parents, who always believed in me, and my partner and \
our children, without whose love none of this would have been possible. I dedicate it to the memory of my \
grandmother, who did not live to see it finished.""",
    "Vorwort": """Vorwort der Herausgeber
Mit dem vorliegenden Band setzen wir unsere Schriftenreihe fort, die nun schon im zwölften Jahr erscheint. \
Unser herzlicher Dank gilt allen, die zu seinem Gelingen beigetragen haben, vor allem den Mitarbeiterinnen \
und Mitarbeitern der Geschäftsstelle, die das Manuskript mit großer Sorgfalt und viel Geduld betreut haben. \
Die Drucklegung wurde durch einen großzügigen Zuschuss des Fördervereins ermöglicht. Aus Gründen der \
besseren Lesbarkeit wird auf die gleichzeitige Verwendung mehrerer Sprachformen verzichtet. Für Hinweise und \
Anregungen sind wir jederzeit dankbar. Wir wünschen dem Band eine freundliche Aufnahme und allen Leserinnen \
und Lesern eine anregende Lektüre.
Im Herbst 2015
Die Herausgeber""",
    "series page": """Working Paper Series
No. 1482 / October 2012
Papers in this series are circulated for discussion and comment. They have not been peer-reviewed, and \
should not be quoted without permission. Short sections of text, not to exceed two paragraphs, may be \
quoted provided that full credit is given to the source.
Single copies can be ordered from the publications office.
ISSN 1725-2806 (online)""",
    "Impressum": """Impressum
Herausgeber: Der Präsident
Redaktion: Referat Presse und Öffentlichkeitsarbeit
Gestaltung und Satz: Agentur Nord, Bremen
Druck und Bindung: Druckhaus Süd GmbH
Titelbild: privat
2., durchgesehene Auflage 2011
Gedruckt auf chlorfrei gebleichtem Papier
Diese Broschüre wird kostenlos abgegeben und ist nicht zum Verkauf bestimmt. Trotz sorgfältiger \
Kontrolle übernehmen wir keine Haftung für die Inhalte externer Links.""",
    "Onlineshop": """Mein Konto
Merkzettel
Warenkorb (0)
Bücher
eBooks
Hörbücher
Geschenke
Sofort lieferbar
49,99 € inkl. MwSt., versandkostenfrei
In den Warenkorb
Bewertung schreiben
Kunden, die diesen Artikel kauften, interessierten sich auch für
Bestellen Sie bis 18 Uhr, und holen Sie Ihre Ware morgen in der Filiale ab. Zahlung per Rechnung, \
Lastschrift oder Kreditkarte. Es gelten unsere Allgemeinen Geschäftsbedingungen und die \
Datenschutzerklärung.
Produktbeschreibung""",
    "Danksagung": """Danksagung
Diese Arbeit entstand während meiner Tätigkeit als wissenschaftlicher Mitarbeiter am Institut. Meinem \
Doktorvater danke ich für das Vertrauen, die Freiräume und viele wertvolle Ratschläge. Allen Kolleginnen \
und Kollegen danke ich für die schöne gemeinsame Zeit, den Studierenden für ihren Einsatz und der \
Werkstatt für die schnelle Hilfe. Der größte Dank gebührt meiner Frau und meinen Eltern, die mir stets \
den Rücken freigehalten haben.""",
    "software licence": """Permission is granted, free of charge, to any person who obtains a copy of \
these files, to use, copy, modify and distribute them, provided that this notice is kept in all copies.
THE MATERIAL IS PROVIDED AS IS, WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED. IN NO EVENT SHALL THE \
HOLDERS BE LIABLE FOR ANY CLAIM OR DAMAGES, WHETHER IN CONTRACT, TORT OR OTHERWISE.""",
    "contents": """Contents
List of figures vii
List of tables ix
Abbreviations xi
1 Introduction 1
1.1 Motivation 2
1.2 Outline 5
2 Background and related work 9
3 Methods 31
4 Results 58
5 Discussion 97
6 Conclusions and outlook 112
Bibliography 119
Appendix A 131
Index 140""",
    "Spanish notice": """Aviso legal
La consulta de este documento queda condicionada a la aceptación de las siguientes condiciones de uso. \
Su difusión ha sido autorizada por los titulares de los derechos únicamente para usos privados \
enmarcados en actividades de investigación y docencia. No se autoriza su reproducción con finalidades de \
lucro. En la cita de partes del texto es obligado indicar el nombre de la persona autora.
Depósito legal: M-12345-2010""",
    "Finnish thesis": """Pro gradu -tutkielma
Toukokuu 2017
Ohjaaja: professori N. N.
Esitetään tiedekunnan suostumuksella julkisesti tarkastettavaksi päärakennuksen salissa 12 lauantaina \
kello 12.
Tämän julkaisun alkuperäisyys on tarkastettu yliopiston laatujärjestelmän mukaisesti. Julkaisu on \
tekijänoikeussäännösten alainen. Teosta voi lukea ja tulostaa henkilökohtaista käyttöä varten. Käyttö \
kaupallisiin tarkoituksiin on kielletty.""",
    "funding": """This project has received funding from the European Union's research and innovation \
programme under grant agreement No 654321. The funders had no role in study design, data collection and \
analysis, decision to publish, or preparation of the manuscript. The authors declare no competing \
financial interests. All participants gave written informed consent, and the study was approved by the \
local ethics board. Data are available from the corresponding author on reasonable request.""",
    "press release": """FOR IMMEDIATE RELEASE
Embargoed until 00:01 on Monday
Media contact: press office, +1 555 0100
Notes to editors
This release contains forward-looking statements, which involve risks and uncertainties. Actual results \
may differ materially from those projected, and the company has no obligation to update them. Founded in \
1962, the group employs 4,000 people in twelve countries. Photographs and interviews are available on \
request.
Follow us on social media""",
    "wiki page": """From the free encyclopedia
Jump to navigation
Jump to search
This article needs additional citations for verification. Please help improve it by adding citations to \
reliable sources. Unsourced material may be challenged and removed.
For other uses, see the disambiguation page.
Read
Edit
View history
What links here
Permanent link
This page was last edited on 2 March 2020, at 17:05.""",
    "paywall": """Advertisement
You have 2 free articles left this month
Already a subscriber? Log in
Support independent journalism for just $1 a week. Cancel any time.
Listen to this story
5 min read
Updated 3 hours ago
Comments are closed
Most popular
Download our app for breaking news alerts and daily puzzles""",
    "author's note": """About the author
The author studied in Leeds and Vienna, and has taught for more than twenty years. She is a fellow of \
several learned societies, sits on the boards of three journals, and has won numerous awards for her \
teaching. She lives by the sea with her husband and two dogs.
Praise for the first edition
"A remarkable achievement, which deserves a place on every shelf."
Also available in this series""",
    "Fernleihe": """Lieferschein zur Fernleihbestellung Nr. 20180045512
Bestelldatum: 05.11.2018
Benutzernummer: 0047110815
Lieferart: Kopie, Normalversand
Wir weisen Sie als Empfänger darauf hin, dass Sie nach geltendem Urheberrecht die übersandten \
Vervielfältigungsstücke ausschließlich zum eigenen Gebrauch verwenden dürfen. Reklamationen richten Sie \
bitte innerhalb von zehn Tagen an die Leihstelle.""",
    "Swedish report": """Rapporten kan beställas från myndighetens kundtjänst eller laddas ner från \
webbplatsen. Författarna svarar själva för innehåll och slutsatser. Citera gärna, men ange alltid \
källan. Bilder och illustrationer får inte användas utan tillstånd. Tryckt i Stockholm, december 2013. \
Upplaga: 500 exemplar.""",
    "forum rules": """Please read the rules before posting! Be civil, stay on topic, and do not share \
personal information. Posts without a flair will be removed after one hour. I am a bot, and this action \
was performed automatically. Contact the moderators if you have any questions or concerns.
Reply
Report
Save""",
    "article header": """Available online 12 August 2016
Received 3 February 2016; revised 9 June 2016; accepted 1 August 2016
Volume 41, Issue 6, Pages 1021-1037
doi:10.0000/j.example.2016.08.004
Corresponding author. Tel.: +44 20 0000 0000
Department of Applied Sciences, 12 College Road, London
This is an open access article under a Creative Commons licence, which permits unrestricted use in any \
medium, provided that the original work is properly cited.
Original Research""",
    "course pack": """Winter term 2020, Tuesdays 10 to 12, room B 104
Office hours by appointment
This reading is supplied only to students who are enrolled on the module. Attendance is compulsory, and \
late work loses five marks a day. The exam counts for sixty per cent of the grade. Plagiarism will be \
reported. Students who need adjustments should speak to their tutor in the first week.""",
}

TESTING = {
    "report form": """REPORT DOCUMENTATION PAGE
Form approved. The public reporting burden for this form is estimated to average one hour per response. Send \
comments on this estimate to the records office. Do not return your form to the above address.
1. Report number: TR-2014-117
2. Report date: June 2014
3. Type of report and period covered: Final, 2011 to 2013
4. Contract or grant number: 11-C-0042
5. Performing organization name and address: see reverse
6. Sponsoring agency: see reverse
7. Distribution statement: Approved for public release; distribution is unlimited.
8. Supplementary notes: The views expressed are those of the authors, and do not reflect official policy.
9. Classification of this page: Unclassified
10. Number of pages: 84""",
    "French journal": """Revue trimestrielle, tome 58, numéro 3, pages 211 à 240
Article disponible en ligne à l'adresse indiquée ci-dessous.
Distribution électronique pour le compte de l'éditeur. Tous droits réservés pour tous pays. La reproduction \
ou représentation de cet article, notamment par photocopie, n'est autorisée que dans les limites des \
conditions générales d'utilisation du site ou, le cas échéant, de la licence souscrite par votre \
établissement. Toute autre reproduction, en tout ou partie, sous quelque forme et de quelque manière que ce \
soit, est interdite sauf accord préalable et écrit. Les opinions exprimées n'engagent que leurs auteurs. \
Manuscrit reçu le 4 janvier, accepté après révision le 17 septembre.""",
    "email": """From: Acquisitions desk <desk@example.org>
Sent: Tuesday, 8 October 2019 09:41
To: Cataloguing team
Subject: FW: one more for the backlog

CAUTION: This message came from outside the organisation. Do not click links or open attachments unless you \
recognise the sender and know that the content is safe.

Hi all,

Sorry for the slow reply, I was out of the office last week. Could somebody have a look at the item below \
before Friday? The supplier has asked twice already, and I would like to close the invoice. Let me know if \
anything is missing.

Many thanks and best wishes,
Sam

This message is confidential and meant only for the addressee. If you have received it in error, please \
delete it.
""",
    "Digitalisat": """Über dieses Digitalisat
Dies ist die digitale Kopie eines Exemplars, das seit vielen Jahren
in den Regalen unseres Magazins steht und im Rahmen eines Projekts
sorgfältig gescannt wurde. Der Volltext wurde durch automatische
Zeichenerkennung gewonnen und nicht korrigiert. Gebrauchsspuren,
Stempel und Randbemerkungen des Originals sind auch in dieser Datei
zu sehen. Einzelne Seiten fehlen in der Vorlage oder sind wegen der
engen Bindung nur teilweise lesbar. Wir bitten Sie, die Dateien nur
für private und nichtkommerzielle Zwecke zu nutzen und bei jeder
Weitergabe die besitzende Einrichtung zu nennen. Reproduktionen in
höherer Auflösung können Sie gegen Gebühr im Lesesaal bestellen.
Signatur: 4 Z 1187
Scan 1 von 312""",
    "Finnish portal": """Siirry sisältöön
Suomeksi
På svenska
In English
Etusivu
Ajankohtaista
Palvelut
Aukioloajat ja yhteystiedot
Kirjaudu sisään
Hae sivustolta
Tämä sivusto käyttää evästeitä, jotta voimme parantaa käyttökokemustasi. Jatkamalla hyväksyt niiden käytön.
Hyväksy kaikki
Vain välttämättömät
Palvelussa on huoltokatko torstaina kello 7 ja 9 välillä. Pahoittelemme häiriötä.
Takaisin hakutuloksiin
Lisää suosikkeihin
Lähetä palautetta
Saavutettavuusseloste""",
    "committee": """Organizing Committee
General Chair
Maria Keller, University of Westfield, Canada
Program Chairs
Hiroshi Tanabe, Eastern Institute, Japan
Paolo Ferrante, University of Altavilla, Italy
Publicity Chair
Anne Lindqvist, Northern College, Sweden
Local Arrangements
David Okafor
Li Wen
Additional Reviewers
J. Baker, S. Chandra, M. Dubois, K. Novak, R. Silva, T. Weber
Gold Sponsors
Message from the Chairs
Welcome to the fourteenth meeting in this series. This year we received 142 submissions from 31 countries, \
of which 38 were accepted after each had been read by at least three reviewers. We hope that you enjoy your \
stay, the banquet and the excursion.""",
}
