"""The commonest verbs of European languages in English, so that one set of rules judges them all.

The languages are Spanish, Portuguese, Italian, French, German and Dutch. Words are spelt without accents, as `split`
gives them.
"""

from collections.abc import Sequence


def _by_word(**meanings: str) -> dict[str, str]:
    return {word: english.rstrip("_") for english, words in meanings.items() for word in words.split()}


_VERBS = _by_word(
    get="obtener obtiene devuelve consultar obter obtem retorna ottieni restituisce obtenir consulter "
    "retourne renvoie abrufen abfragen liefert ophalen opvragen",
    search="buscar pesquisar cerca rechercher suchen sucht zoeken",
    view="consulta busca pesquisa ricerca recherche",  # nouns too, as "view" is
    list="listar elenca auflisten",
    calculate="calcular calcula calcola calculer calcule berechnen berechnet berekenen",
    create="crear crea criar cria cadastrar cadastra registrar registra creer cree erstellen erstellt anlegen aanmaken",
    add="agregar agrega anadir anade adicionar adiciona aggiungi ajouter ajoute hinzufugen toevoegen",
    update="actualizar actualiza modificar modifica atualizar atualiza alterar altera guardar salvar aggiorna "
    "modifie enregistrer aktualisieren aktualisiert andern andert speichern bijwerken wijzigen",
    send="enviar envia invia envoyer envoie senden sendet versturen",
    delete="eliminar elimina borrar borra excluir exclui apagar apaga deletar remover rimuovi supprimer supprime "
    "effacer efface loschen loscht loeschen entfernen entfernt verwijderen verwijder verwijdert",
    cancel="cancelar cancela anular anula cancella annulla annuler annule resilier stornieren storniert kundigen "
    "annuleren opzeggen",
    disable="desactivar desactiva desativar desativa bloquear disattiva desactiver desactive bloquer deaktivieren "
    "sperren blokkeren",
    pay="pagar paga cobrar comprar transferir reembolsar estornar acquista rimborsa acheter rembourser bezahlen kaufen "
    "uberweisen erstatten betalen",
)
# These are short or are English too, so they count only beside one of the verbs.
_OTHER_WORDS = _by_word(
    and_="y e et und en",
    or_="o ou oder",
    update="modifier",
    a="un una um uma une ein eine einen een",
    the="el la los las os le les il den das het",
    new="nuevo nueva novo nova nuovo nouveau nouvelle neu neue neuen nieuwe",
    user="usuario utente utilisateur benutzer gebruiker",
    account="cuenta conta compte konto",
    password="contrasena senha passe passwort wachtwoord",
    key="clave chave chiave cle schlussel sleutel",
    code="codigo codice",
    payment="pago pagamento paiement zahlung betaling",
    order="pedido ordine commande bestellung bestelling",
)


def in_english(words: Sequence[str]) -> list[str]:
    """A phrase with its known words translated and its verb first, if that verb is a foreign one."""
    if words and words[-1] in _VERBS and words[-1].endswith("en") and words[0] not in _VERBS:
        words = (words[-1], *words[:-1])  # German and Dutch put the verb last
    if not words or words[0] not in _VERBS:
        return list(words)
    return [_VERBS.get(word) or _OTHER_WORDS.get(word, word) for word in words]
